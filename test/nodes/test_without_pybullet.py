"""After `rosdep install` alone there is no PyBullet, and the demos still run."""

import sys

import pytest

HIDDEN = """
import sys
from scream_ros.cli.main import main
sys.modules["pybullet"] = None
sys.exit(main())
"""


@pytest.mark.parametrize(("demo", "plant"), [("pendulum", "cartpole"), ("trim", "servos")])
def test_a_demo_takes_a_built_in_plant_and_says_so(ros, demo, plant):
    words = ("demo", demo, "--lockstep", "--duration=0.2")
    child = ros.run(sys.executable, "-c", HIDDEN, *words)
    assert ros.finish(child) == 0
    assert f"PyBullet is not installed, so the built-in plant `{plant}` runs" in child.output
    assert "Summary of 0.2 s" in child.output
