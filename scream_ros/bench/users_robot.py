"""The disturbance scenarios, scaled to a user's own robot."""

from dataclasses import replace

import numpy as np

from scream_ros.bench.cases import HOPS, LEVELS
from scream_ros.bench.plants import Problem
from scream_ros.bench.runner import Options
from scream_ros.bench.trial import Trial
from scream_ros.config.file import load_robot
from scream_ros.control.policy import Taps
from scream_ros.control.tuning import DEFAULT
from scream_ros.simulation.plants import LinearPlant
from scream_ros.simulation.rig import Hardware
from scream_ros.simulation.scenario import Force, Scenario
from scream_ros.simulation.signals import Gust, Noise, Signal, Steps, Sweep, Tones

CARTPOLE_SPAN = 0.27  # seconds
MOST_STEPS = 60_000


def users_trials(options: Options) -> dict[str, Trial]:
    """Return the scenarios with time scaled to the robot's span, and forces to its limits.

    They act at the first input, or in the direction in which a preview is worth most.
    """
    robot = load_robot(options.config or "")
    system, controller = robot.system, robot.make_controller("lqr")
    taps = Taps(controller.feedback, DEFAULT)
    room = min(controller.limits.upper[0], -controller.limits.lower[0])
    push = system.B[:, 0] * (0.075 * room if 0 < room < np.inf else 1.0)
    channels = {"input": push, "state": taps.back[:, 0] * np.linalg.norm(taps.L @ push)}
    problem = Problem(
        LinearPlant(system, channels),
        robot.Q,
        robot.R,
        {"K": robot.K, "delay": robot.delay, **robot.limits},
    )
    second = min(taps.span / CARTPOLE_SPAN, MOST_STEPS / 120) * system.dt
    tones = Tones(1.0, np.divide(HOPS, second).tolist(), 15 * second)
    signals: dict[str, tuple[Signal, str]] = {
        "tone-input": (tones, "input"),
        "tone-state": (tones, "state"),
        "sweep": (Sweep(1.0, 1 / second, 0.7 / second, 60 * second), "state"),
        "steps": (Steps(np.divide(LEVELS, 3).tolist(), 15 * second), "input"),
        "gust": (Gust(1 / 3, 2 * second), "state"),
        "white": (Noise(1.0), "input"),
    }
    calm = Scenario(hardware=Hardware(delay=robot.delay * system.dt))
    steps = round((6 if options.quick else 120) * second / system.dt)
    hiss = Force(Noise(1 / 30), "input")
    return {
        name: Trial(problem, replace(calm, forces=[Force(*signal), hiss]), steps)
        for name, signal in signals.items()
    }
