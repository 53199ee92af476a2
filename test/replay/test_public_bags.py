"""Real bags: each gives a report, or one line that says why it cannot."""

import json

import numpy as np
import pytest

pytest.importorskip("rosbags")
pytest.importorskip("plotly")

from scream_ros.cli.main import main
from scream_ros.config.file import load_robot, revised, write_robot
from scream_ros.replay.log import read_log


def scream_ros(*arguments):
    return main(list(map(str, arguments)))


def started(bag, config):
    """The starter robot file, with a first-order lag for a model."""
    assert scream_ros("inspect", bag, "--out", config, "--mode=model") == 0
    robot = load_robot(config, need_model=False)
    model = {"A": 0.9 * np.eye(robot.states), "B": 0.1 * np.eye(robot.states, robot.inputs)}
    write_robot(config, revised(robot.document, {"model": model}))
    return config


def test_turtlebot_commands_pair_with_states_across_two_clocks(shared_data, tmp_path, capsys):
    bag = shared_data / "bags" / "tb3_gazebo_sqlite"
    config = started(bag, tmp_path / "robot.yaml")
    listing = capsys.readouterr().out
    assert "joints: wheel_left_joint, wheel_right_joint" in listing and "29.41 Hz" in listing
    assert "twist.twist.linear.x" in listing and "cannot be decoded" in listing
    assert scream_ros("inspect", bag, "--out", config) == 1

    # The base starts to brake within three steps of each order to stop, from first to last.
    log = read_log(bag, load_robot(config))
    speed, ordered = log.x[:, 0], log.u[:, 0]
    stops = [t for t in range(1, len(speed) - 5) if ordered[t] < 0.15 <= ordered[t - 1]]
    stops = [t for t in stops if speed[t - 1] > 0.28]
    assert len(log.segments) == 1 and len(stops) >= 3
    assert all(speed[t] > 0.28 > speed[t + 3] for t in stops)
    assert scream_ros("replay", bag, "--config", config, "--out", tmp_path) == 0
    summary = json.loads((tmp_path / "summary.json").read_text())
    assert summary["steps"] == 766 and "if the robot was meant to move" in summary["verdict"]


def test_aircraft_with_slow_integer_commands(shared_data, tmp_path):
    bag = shared_data / "bags" / "cub_stabilize.mcap"
    config = started(bag, tmp_path / "robot.yaml")
    assert scream_ros("replay", bag, "--config", config, "--out", tmp_path, "--end", 20) == 0
    summary = json.loads((tmp_path / "summary.json").read_text())
    assert 1900 < summary["steps"] <= 2001 and summary["model_check"] != "confirmed"


def test_bags_without_commands_or_states_say_so(shared_data, tmp_path, capsys):
    husky, rosout = (shared_data / "bags" / n for n in ("husky_odom_imu.bag", "rosout_db3_zstd"))
    config = started(husky, tmp_path / "robot.yaml")
    assert "11865 messages at 30" in capsys.readouterr().out
    for bag, present in (
        (husky, "/fix, /husky_velocity_controller/odom, /imu/data"),
        (rosout, "/rosout"),
    ):
        assert scream_ros("replay", bag, "--config", config, "--out", tmp_path / "out") == 1
        (line,) = capsys.readouterr().err.splitlines()
        assert line.endswith(f"it has {present}")
    assert scream_ros("inspect", rosout, "--out", tmp_path / "other.yaml") == 1
    assert "no robot file can be guessed" in capsys.readouterr().err
