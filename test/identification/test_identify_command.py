"""`scream-ros identify` on logs as people have them."""

import numpy as np
import pytest
from identification_logs import DT, NAMES, NOISE, K, error, feedback, record
from scipy.signal import lfilter

from scream_ros.cli.main import main
from scream_ros.config.file import load_robot
from scream_ros.identification.overlooked import overlooked
from scream_ros.models.system import LinearSystem
from scream_ros.simulation.plants import CartPole
from scream_ros.simulation.share import find_file

COLUMNS = ["--state", ",".join(NAMES), "--command", "force"]


@pytest.fixture(scope="module")
def rows():
    y, u = record(steps=1400)
    return np.column_stack([DT * np.arange(len(y)), y, u])


@pytest.fixture
def identify(tmp_path):
    """Run the command on a table; return the robot, or None."""

    def run(table, *options, time="time"):
        log, out = tmp_path / "log.csv", tmp_path / "robot.yaml"
        lines = [",".join("" if np.isnan(v) else repr(v) for v in row) for row in table.tolist()]
        log.write_text("\n".join([",".join([time, *NAMES, "force"]), *lines]))
        failed = main(["identify", str(log), "--out", str(out), *(options or COLUMNS)])
        return None if failed else load_robot(out)

    return run


def test_it_writes_a_robot_file_a_figure_and_a_plot_and_overwrites_nothing(
    identify, rows, tmp_path, capsys
):
    robot = identify(rows)
    assert (robot.dt, robot.delay, robot.names) == (DT, 0, tuple(NAMES))
    assert error(robot.system) < 0.05
    assert "Fit on held-back data, 10 steps" in capsys.readouterr().out
    assert (tmp_path / "robot.prediction.png").read_bytes().startswith(b"\x89PNG")
    assert identify(rows) is None
    assert "--force" in capsys.readouterr().err


def test_a_joint_that_the_logged_feedback_used_cannot_be_left_out(identify, rows, capsys):
    assert identify(rows, "--state", "p,v", "--command", "force") is None
    assert "too few states: the commands also follow 'angle'" in capsys.readouterr().err


@pytest.mark.parametrize("seed", range(4))
def test_other_columns_are_not_taken_for_states(seed):
    y, u = record(kind=["tone", "gust"][seed % 2], seed=seed)
    noise = np.random.default_rng(seed).standard_normal(len(u))
    others = {
        "test signal": u[:, 0] + y @ K[0],
        "effort": lfilter([0.5], [1, -0.5], u[:, 0]) + 0.05 * noise,
        "effort, logged early": np.roll(u[:, 0], -1),
        "degrees": np.degrees(y[:, 1]),
        "height": np.cos(y[:, 1]),
        "integral": y[:, 0].cumsum(),
        "temperature": noise.cumsum(),
        "counter": np.arange(len(u)),
        "constant": np.ones(len(u)),
    }
    assert overlooked(y, u, np.transpose([*others.values()])) == []


def test_uneven_stamps_and_missing_rows(identify, rows):
    random = np.random.default_rng(0)
    uneven = rows + np.outer(1.7e9 + DT * random.uniform(-0.2, 0.2, len(rows)), np.eye(6)[0])
    robot = identify(uneven[random.random(len(rows)) > 0.03])
    assert robot.dt == DT
    assert error(robot.system) < 0.1


def test_a_plant_that_was_really_sampled_unevenly(identify):
    random = np.random.default_rng(0)
    A, E = CartPole().continuous()
    x, time, table = np.zeros(4), 0.0, []
    for interval in DT * random.uniform(0.75, 1.25, 1400):
        y = x + NOISE * random.standard_normal(4)
        u = -K @ y + random.choice([-4, 4])
        table.append([time, *y, *u])
        step = LinearSystem.from_continuous(A, E, interval)
        x, time = step.A @ x + step.B @ [*u, 0.3 * np.sin(6 * time)], time + interval
    assert error(identify(np.array(table)).system) < 0.05


def test_plotjuggler_gives_each_topic_its_own_rows(identify, rows):
    states, commands = rows.copy(), rows.copy()
    states[:, 5], commands[:, 1:5] = np.nan, np.nan
    commands[:, 0] += np.random.default_rng(0).uniform(2e-4, 9e-4, len(rows))
    robot = identify(np.hstack([states, commands]).reshape(-1, 6), time="__time")
    assert robot.delay == 0
    assert error(robot.system) < 0.05


def test_the_operating_point_is_where_the_log_stays(identify, rows):
    robot = identify(rows + np.array([0, 0, np.pi, 0, 0, 0]))
    assert robot.x0 == pytest.approx([0, np.pi, 0, 0], abs=0.02)
    assert error(robot.system) < 0.05


def test_a_robot_file_keeps_its_settings(identify, rows, tmp_path):
    config = tmp_path / "start.yaml"
    config.write_text(
        "state: {joints: [a, b]}\ncost: {Q: [100, 100, 1, 1], R: [1e-2]}\nlimits: {u_max: [40]}"
    )
    robot = identify(rows, *COLUMNS, "--config", str(config))
    assert (robot.u_max[0], robot.R[0, 0], robot.document["state"]) == (
        40,
        0.01,
        {"joints": ["a", "b"]},
    )
    assert error(robot.system) < 0.05


def test_pure_feedback_is_named_and_nothing_is_written(identify, tmp_path, capsys):
    y, u = record(feedback)
    assert identify(np.column_stack([DT * np.arange(len(y)), y, u])) is None
    assert "too little excitation: the command is pure state feedback" in capsys.readouterr().err
    assert [path.name for path in tmp_path.iterdir()] == ["log.csv"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--force"], "its columns are time, p, angle"),
        (["--state", "p"], "both --state and --command"),
        (["--state", "p,q", "--command", "force"], "no column named 'q'"),
        (["--state", "p,p", "--command", "force"], "twice"),
        ([*COLUMNS, "--dt", "0"], "dt:"),
    ],
)
def test_bad_options_get_one_line(identify, rows, capsys, options, cause):
    assert identify(rows[:50], *options) is None
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line


def test_a_bag(tmp_path, rows):
    pytest.importorskip("rosbags")
    from replay import bag_making

    bag = bag_making.write(tmp_path / "bag", bag_making.rows(rows[:, 1:5], rows[:, 5:]))
    config, out = tmp_path / "start.yaml", tmp_path / "robot.yaml"
    config.write_text(f"dt: 0.01\nstate: {{joints: {bag_making.JOINTS}}}")
    assert main(["identify", str(bag), "--config", str(config), "--out", str(out)]) == 0
    assert error(load_robot(out).system) < 0.05


@pytest.mark.parametrize("sensor", ["cart_to_pole", "/imu"])
def test_a_bags_sensor_that_its_feedback_used_cannot_be_left_out(tmp_path, rows, capsys, sensor):
    pytest.importorskip("rosbags")
    from replay.bag_making import JOINTS, WALL, header, make, write
    from replay.bag_making import rows as messages

    def imu(t, rate):
        vectors = [make("geometry_msgs/Vector3", 0.0, y, 0.0) for y in (rate, 0.0)]
        level, exact = make("geometry_msgs/Quaternion", 0.0, 0.0, 0.0, 1.0), np.zeros(9)
        parts = header(t), level, exact, vectors[0], exact, vectors[1], exact
        return "/imu", WALL + t, make("sensor_msgs/Imu", *parts)

    if sensor == "/imu":
        rates = (imu(10**7 * (t + 1), rate) for t, rate in enumerate(rows[:, 4]))
        logged = [*messages(rows[:, [1, 3]], rows[:, 5:], names=JOINTS[:1]), *rates]
    else:
        logged = list(messages(rows[:, 1:5], rows[:, 5:]))
    bag = write(tmp_path / "bag", sorted(logged, key=lambda row: row[1]))
    config, out = tmp_path / "start.yaml", tmp_path / "robot.yaml"
    config.write_text(f"dt: 0.01\nstate: {{joints: {JOINTS[:1]}}}")
    command = ["identify", str(bag), "--config", str(config), "--out", str(out)]
    assert main(command) == 1 and not out.exists()
    assert f"the commands also follow '{sensor}';" in capsys.readouterr().err
    main([*command, "--complete"])
    assert "also follow" not in capsys.readouterr().err


def test_a_bag_without_velocities_gives_a_file_whose_observer_estimates_them(tmp_path, rows):
    pytest.importorskip("rosbags")
    from replay import bag_making

    x = rows[:, 1:5] * [1, 1, np.nan, np.nan]
    bag = bag_making.write(tmp_path / "bag", bag_making.rows(x, rows[:, 5:]))
    config, out = tmp_path / "start.yaml", tmp_path / "robot.yaml"
    config.write_text(f"dt: 0.01\nstate: {{joints: {bag_making.JOINTS}}}")
    assert main(["identify", str(bag), "--config", str(config), "--out", str(out)]) == 0
    robot = load_robot(out)
    assert error(robot.system) < 0.1
    assert (robot.delay, robot.noise.tolist()) == (0, [0, 0, np.inf, np.inf])


def test_columns_of_positions_alone_gain_their_velocities(identify, rows, tmp_path):
    robot = identify(rows, "--state", "p,angle", "--command", "force")
    assert robot.names == ("p", "angle", "p_velocity", "angle_velocity")
    assert robot.sources[0].fields == ("data.0", "data.1", None, None)
    assert error(robot.system) < 0.1
    assert main(["check", str(tmp_path / "robot.yaml")]) == 0


def test_neither_an_old_plot_nor_an_input_is_overwritten(identify, rows, tmp_path, capsys):
    old, config = tmp_path / "robot.prediction.png", tmp_path / "robot.yaml"
    old.write_text("mine")
    assert identify(rows)
    assert old.read_text() == "mine"
    assert (tmp_path / "robot.prediction-2.png").exists()
    before = config.read_text()
    assert identify(rows, *COLUMNS, "--force", "--config", str(config)) is None
    assert "is an input" in capsys.readouterr().err
    assert config.read_text() == before


def test_the_real_double_pendulum_gives_a_rough_model(shared_data, tmp_path, capsys):
    log, out = shared_data / "logs/dfki_double_pendulum_excitation.csv", tmp_path / "robot.yaml"
    columns = ["--state", "pos1,pos2,vel1,vel2", "--command", "tau1,tau2"]
    assert main(["identify", str(log), "--out", str(out), *columns]) == 0
    assert "Rough model" in capsys.readouterr().out
    robot = load_robot(out)
    assert robot.dt == 0.002
    assert robot.system.A[:2, 2:] / robot.dt == pytest.approx(np.eye(2), abs=0.02)


def test_a_trim_file_is_refused_with_the_way_to_another(identify, rows, capsys):
    assert identify(rows, *COLUMNS, "--config", str(find_file("trim", "config"))) is None
    assert "describes trim, which needs no model" in capsys.readouterr().err


def test_the_turtlebot_never_varies_its_two_commands_apart(shared_data, tmp_path, capsys):
    pytest.importorskip("rosbags")
    bag, config = str(shared_data / "bags/tb3_gazebo_sqlite"), str(tmp_path / "start.yaml")
    assert main(["inspect", bag, "--out", config, "--mode", "model"]) == 0
    assert main(["identify", bag, "--config", config, "--out", str(tmp_path / "robot.yaml")]) == 1
    assert "command 2 only follows the other commands" in capsys.readouterr().err
