"""The disturbance scenarios, scaled to a user's own robot."""

from dataclasses import replace

import numpy as np

from scream_ros.bench.cases import HOPS, LEVELS
from scream_ros.bench.plants import Problem
from scream_ros.bench.runner import Options
from scream_ros.bench.trial import Trial
from scream_ros.compensation.features import Taps
from scream_ros.compensation.tuning import DEFAULT
from scream_ros.config.file import load_robot
from scream_ros.safety.consistency import kinematics
from scream_ros.simulation.plants import LinearPlant
from scream_ros.simulation.rig import Hardware
from scream_ros.simulation.scenario import Force, Scenario
from scream_ros.simulation.signals import Gust, Noise, Signal, Steps, Sweep, Tones

CARTPOLE_HORIZON = 0.27  # seconds
MOST_STEPS = 60_000


def users_trials(options: Options) -> dict[str, Trial]:
    """Return the scenarios with time scaled to the robot's horizon, and forces to its limits.

    They act at the first input, or as the force nearest to where a preview is worth most.
    """
    robot = load_robot(options.config or "")
    system, controller = robot.system, robot.make_controller("lqr")
    taps = Taps(controller.feedback, DEFAULT)
    room = min(controller.limits.upper[0], -controller.limits.lower[0])
    push = system.B[:, 0] * (0.075 * room if 0 < room < np.inf else 1.0)
    _, _, to_rates, from_rates = kinematics(controller.feedback)
    force = taps.back[:, 0] - from_rates @ to_rates @ taps.back[:, 0]
    scale = np.linalg.norm(taps.L @ push) / np.linalg.norm(taps.L @ force)
    channels = {"input": push, "state": scale * force}
    problem = Problem(
        LinearPlant(system, channels),
        robot.Q,
        robot.R,
        {"K": robot.K, "delay": robot.delay, **robot.limits},
    )
    second = min(taps.horizon / CARTPOLE_HORIZON, MOST_STEPS / 120) * system.dt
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
