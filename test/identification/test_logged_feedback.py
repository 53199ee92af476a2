"""The feedback in a log: its gain, and whether it used a sensor that the log lacks."""

import numpy as np
import pytest
from identification_logs import DT, K, record

from scream_ros.bench.identification_calibration import judge
from scream_ros.bench.identification_logs import UNRECORDED, draw_log
from scream_ros.cli.main import main
from scream_ros.identification.laws import Law, exact_law
from scream_ros.identification.pipeline import identify
from scream_ros.identification.reaction import Reaction


def stepwise(hold, size=4.0):
    return np.repeat(np.random.default_rng(1).choice([-size, size], 3000), hold)


@pytest.mark.parametrize(("hold", "memory", "limit"), [(3, 0, 99), (5, 0, 9), (5, 0.4, 99)])
def test_between_the_steps_of_a_test_signal_the_law_is_found_exactly(hold, memory, limit):
    signal = stepwise(hold)

    def law(t, y, u, random):
        fed_back = memory * (u[t - 1] - signal[t - 1]) - K @ y[t]
        return np.clip(fed_back + signal[t], -limit, limit)

    found = exact_law([record(law, steps=1000)])
    assert pytest.approx(K, rel=1e-4) == found.K
    assert found.memory == pytest.approx(memory, abs=1e-4)


def test_no_law_is_exact_under_a_smooth_signal_or_without_a_sensor_or_at_rest():
    assert not exact_law([record(lambda t, y, u, random: -K @ y[t] + random.normal(), steps=1000)])
    signal = stepwise(5)
    y, u = record(lambda t, y, u, random: -K @ y[t] + signal[t], steps=1000)
    assert not exact_law([(y[:, ::2], u)])
    assert not exact_law([(np.ones((500, 2)), np.ones((500, 1)))])


def test_the_gain_that_a_file_keeps_is_the_one_in_the_log():
    signal = stepwise(5, 1.0)
    result = identify([record(lambda t, y, u, random: -K @ y[t] + signal[t], "gust")], DT)
    assert "keeping the gain that held the robot" in result.message
    assert pytest.approx(K, rel=1e-4) == result.model.K


@pytest.mark.parametrize("seed", range(4))
def test_the_true_gain_leaves_no_reaction_and_a_wrong_one_does(seed):
    y, u = record(lambda t, y, u, random: -K @ y[t] + random.normal(), "gust", seed=seed)
    y[100:-100:50] = np.nan
    reaction = Reaction([(y[:1500], u[:1500]), (y[1600:], u[1600:])], DT)
    true, wrong = (Law(gain, np.zeros((1, 1))) for gain in (K, K * [1, 0.5, 1, 1]))
    assert reaction.follows(true) and reaction.follows_some_gain(wrong)
    assert not reaction.follows(wrong)


@pytest.mark.parametrize("feedback", ["integrating", "observing", "late"])
def test_a_controller_with_dynamics_is_not_said_to_use_another_sensor(feedback):
    log = draw_log(20, feedback=feedback, signal="signs", sensors="all")
    outcome = judge(log, identify([(log.y, log.u)], log.truth.dt))
    assert outcome.accepted and not outcome.lost


def test_a_joint_that_was_never_recorded_is_refused_unless_the_user_knows_better(tmp_path, capsys):
    log = draw_log(110, sensors=UNRECORDED)
    table, out = tmp_path / "log.csv", tmp_path / "robot.yaml"
    np.savetxt(table, np.hstack([log.y, log.u]), delimiter=",", header="p,v,u", comments="")
    command = f"identify {table} --state p,v --command u --dt {log.truth.dt} --out {out}".split()
    assert main(command) == 1 and not out.exists()
    assert "react to something that no gain on the state accounts for" in capsys.readouterr().err
    assert main([*command, "--complete"]) == 0
