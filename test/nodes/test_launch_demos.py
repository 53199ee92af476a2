"""The launch files against simulators, under ROS's own `ros2 launch`."""

import re
import shutil

import pytest

from scream_ros.simulation.demos import DEMOS
from scream_ros.simulation.share import find_file

pytest.importorskip("launch_ros", reason="needs launch_ros, which comes only with a ROS install")


@pytest.fixture
def launch(ros):
    from ament_index_python import get_packages_with_prefixes

    if not shutil.which("ros2") or "scream_ros" not in get_packages_with_prefixes():
        pytest.skip("needs ros2, and a sourced workspace with scream_ros built by colcon")
    return lambda name, *words: ros.run("ros2", "launch", "scream_ros", name, *words)


@pytest.mark.parametrize("name", ["pendulum.launch.py", "lds.launch.py"])
def test_a_launch_file_runs_for_its_duration(ros, launch, name):
    child = launch(name, "gui:=false", "duration:=3", "lockstep:=true", "algorithm:=lqr")
    assert ros.finish(child) == 0
    assert re.search(r"Summary of 3.0 s: .* ratio 1.000", child.output)
    assert child.output.count("process has finished cleanly") == 2


def test_the_arm_is_launched_beside_its_untrimmed_twin(ros, launch):
    child = launch("arm.launch.py", "gui:=false", "duration:=2", "lockstep:=true")
    assert ros.finish(child) == 0
    assert re.search(r"Summary of 2.0 s: .* untrimmed", child.output)
    assert child.output.count("process has finished cleanly") == 2


def test_ctrl_c_ends_a_launch_cleanly(ros, launch):
    child = launch("lds.launch.py", "gui:=false", "duration:=0")
    ros.logged(child, "in the last 5 s")
    child.ctrl_c()
    ros.finish(child)
    assert "Summary" in child.output
    assert "Traceback" not in child.output
    assert child.output.count("process has finished cleanly") == 2


def test_a_launch_refuses_to_start_beside_another_robot(ros, launch):
    from sensor_msgs.msg import JointState

    ros.publisher(JointState, "/joint_states")
    child = launch("lds.launch.py", "gui:=false")
    assert ros.finish(child) != 0
    assert "another node already publishes /joint_states" in child.output
    assert "process started" not in child.output


def test_two_namespaced_robots_are_armed_side_by_side(ros, launch):
    simulators = []
    for name in ("base", "lds"):
        config = find_file(name, "config")
        launch("robot.launch.py", f"config:={config}", f"namespace:={name}", "arm:=true")
        words = (
            f"--config={config}",
            f"--scenario={DEMOS[name].scenario}",
            "--duration=2",
            "--alone",
            "--ros-args",
            "-r",
            f"__ns:=/{name}",
        )
        simulators.append(ros.run("ros2", "run", "scream_ros", "simulator", *words))
    for simulator in simulators:
        assert ros.finish(simulator) == 0
        assert "Summary of 2.0 s" in simulator.output  # time starts with the first command
