"""Time as loggers write it, and logs that say too little, on a motor with a pole at −5."""

import numpy as np
import pytest
from scipy.signal import lfilter

from scream_ros.cli.main import main
from scream_ros.config.file import load_robot

DT, POLE = 0.02, np.exp(-0.1)
DUTY = np.repeat(np.random.default_rng(0).choice([-1.0, 1.0], 120), 5)
STEPS = np.arange(len(DUTY))


def speed(duty):
    return np.round(lfilter([0, 3 * (1 - POLE)], [1, -POLE], duty), 2)


@pytest.fixture
def identify(tmp_path, capsys, monkeypatch):
    """Run the command on columns; return the robot, or else the message."""
    monkeypatch.setattr("scream_ros.identification.plot.plot_prediction", lambda *_: b"")

    def run(header, columns, *options):
        log, out = tmp_path / "log.csv", tmp_path / "robot.yaml"
        lines = (",".join(map(str, row)).replace("nan", "") for row in zip(*columns))
        log.write_text("\n".join([header, *lines]))
        state, command = header.split(",")[-2:]
        names = ["--state", state, "--command", command]
        failed = main(["identify", str(log), "--out", str(out), *names, *options])
        return capsys.readouterr().err if failed else load_robot(out)

    return run


@pytest.mark.parametrize(
    ("header", "time", "options"),
    [
        ("millis,y,u", 3100 + 20 * STEPS, []),
        ("Timestamp,y,u", 3100 + 20 * STEPS, ["--time-unit", "ms"]),
        ("t,y,u", 20_000 * STEPS, ["--dt", "0.02"]),
        ("time,y,u", 1_700_000_000_000 + 20 * STEPS, []),
        ("stamp,y,u", 1_700_000_000 * 10**9 + 20_000_000 * STEPS, []),
        ("%time,field.y,field.u", 10**9 + 20_000_000 * STEPS, []),
        ("y,u", None, ["--dt", "0.02"]),
    ],
)
def test_time_in_any_unit_gives_the_same_pole(identify, header, time, options):
    robot = identify(header, [*([] if time is None else [time]), speed(DUTY), DUTY], *options)
    assert robot.dt == DT
    assert np.log(robot.system.A[0, 0]) / DT == pytest.approx(-5, rel=0.02)


@pytest.mark.parametrize(
    ("header", "time", "options", "cure"),
    [
        ("Timestamp,y,u", 3100 + 20 * STEPS, [], "--time-unit"),
        ("time,y,u", 15 * 10**8 + 20_000_000 * STEPS, [], "--time-unit"),
        ("time,y,u", STEPS, ["--dt", "0.02"], "--time-unit"),
        ("clock,y,u", 0.005 * STEPS, ["--dt", "0.02"], "name it with --time"),
        ("y,u", None, [], "--dt"),
    ],
)
def test_time_that_is_in_doubt_is_asked_for(identify, header, time, options, cure):
    assert cure in identify(
        header, [*([] if time is None else [time]), speed(DUTY), DUTY], *options
    )


@pytest.mark.parametrize("lost", [[], [900]])
def test_an_idle_tail_neither_hides_a_change_nor_spoils_a_good_log(identify, lost):
    duty = np.append(DUTY, np.zeros(600))
    weaker = duty * np.where(np.arange(1200) < 500, 1, 0.4)
    changed, steady = (
        np.delete([DT * np.arange(1200), speed(acting), duty], lost, axis=1)
        for acting in (weaker, duty)
    )
    assert "the plant changed" in identify("time,y,u", changed)
    assert identify("time,y,u", steady).system.A[0, 0] == pytest.approx(POLE, abs=0.005)


def test_a_sensor_at_rest_in_the_held_back_part_is_named(identify):
    frozen = np.where(STEPS < 470, speed(DUTY), 0)
    assert "state 1 is at rest" in identify("time,y,u", [DT * STEPS, frozen, DUTY])


@pytest.mark.parametrize("presses", [12, 150])
def test_a_robot_that_obeys_keys_at_once_is_refused_or_fitted_as_such(identify, presses):
    random = np.random.default_rng(presses)
    pressed, wanted = np.cumsum(random.uniform(0.2, 1, presses)), random.integers(-2, 3, presses)
    read = np.arange(pressed[0] + 0.001, pressed[-1], DT)
    states = [read, 1.0 * wanted[np.searchsorted(pressed, read) - 1], np.nan * read]
    rows = np.hstack([states, [pressed, np.nan * pressed, wanted]])
    robot = identify("time,y,u", rows[:, rows[0].argsort()])
    if presses < 20:
        assert "too few events" in robot
    else:
        assert [robot.system.A.item(), robot.system.B.item()] == pytest.approx([0, 1], abs=0.02)
