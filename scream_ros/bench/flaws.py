"""Flaws that a controller is not told of, each sized by what LQR does on the flawless plant."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from scipy.signal import lfilter

from scream_ros.arrays import Array
from scream_ros.bench.plants import Problem
from scream_ros.models.lqr import lqr
from scream_ros.models.system import LinearSystem

Stage = Callable[[int, Array], Array]  # from a step's number and a vector to the vector passed on


class Sizes(NamedTuple):
    """Of LQR on the flawless plant."""

    effort: Array  # each input's peak
    slew: Array  # and its largest change in a step
    motion: Array  # each state's deviation
    margin: float  # the delay margin, in steps
    steps: int


@dataclass
class Flawed:
    """One run's flaws. The stages have memory, so each run needs its own."""

    problem: Problem
    sizes: Sizes
    random: np.random.Generator
    options: dict[str, Any] = field(default_factory=dict)  # what the controller is told
    actuator: list[Stage] = field(default_factory=list)  # from the command to the effort
    linkage: list[Stage] = field(default_factory=list)  # from the effort to the force on the plant
    motion: list[Stage] = field(default_factory=list)  # on the true state
    sensor: list[Stage] = field(default_factory=list)  # from the true state to the reading
    reports_effort: bool = False
    setpoints: Array | None = None

    def between(self, low: float, high: float) -> float:
        """Draw evenly on a logarithmic scale."""
        return float(np.exp(self.random.uniform(np.log(low), np.log(high))))

    def recursion(self, size: int, step: Callable[[Array, Array], Array]) -> Stage:
        """A stage whose output is `step` of its last output and its input."""
        last = [np.zeros(size)]

        def stage(t: int, value: Array) -> Array:
            last[0] = step(last[0], value)
            return last[0]

        return stage

    def in_one_sensor(self, error: Array) -> None:
        """Add an error of unit size to one reading, at 1 to 50 times that state's motion."""
        state = int(self.random.integers(len(self.sizes.motion)))
        size = self.between(1, 50) * self.sizes.motion[state]
        errors = np.outer(size * error, np.eye(len(self.sizes.motion))[state])
        self.sensor.append(lambda t, y: y + errors[t])


def rate_limit(run: Flawed) -> None:
    most = run.random.uniform(0.5, 3) * run.sizes.slew
    run.actuator.append(
        run.recursion(
            len(most), lambda last, u: np.minimum(np.maximum(u, last - most), last + most)
        )
    )


def rate_limit_with_effort(run: Flawed) -> None:
    rate_limit(run)
    run.reports_effort = True


def saturation(run: Flawed) -> None:
    most = run.between(0.7, 3) * run.sizes.effort
    run.actuator.append(lambda t, u: np.minimum(np.maximum(u, -most), most))


def weak_spell(run: Flawed) -> None:
    start, share = run.random.uniform(0.2, 0.7) * run.sizes.steps, run.random.uniform(0.3, 0.7)
    run.actuator.append(lambda t, u: share * u if 0 < t - start < 0.1 * run.sizes.steps else u)


def lag(run: Flawed) -> None:
    share = -np.expm1(-1 / (run.random.uniform(0.2, 0.8) * run.sizes.margin))
    run.actuator.append(run.recursion(len(run.sizes.slew), lambda y, u: y + share * (u - y)))


def dead_zone(run: Flawed) -> None:
    width = run.random.uniform(0.05, 0.5) * run.sizes.effort
    run.actuator.append(lambda t, u: u - np.minimum(np.maximum(u, -width), width))


def backlash(run: Flawed) -> None:
    play = run.random.uniform(0.02, 0.3) * run.sizes.effort
    run.actuator.append(
        run.recursion(len(play), lambda last, u: np.minimum(np.maximum(last, u - play), u + play))
    )


def gain(run: Flawed) -> None:
    factor = run.between(0.5, 2)
    run.actuator.append(lambda t, u: factor * u)


def flexible_mode(run: Flawed) -> None:
    """The effort reaches the plant through a resonance above the loop's crossover."""
    rate, damping = min(run.between(2, 6) / run.sizes.margin, 2.5), run.between(0.05, 0.3)
    mode = LinearSystem.from_continuous(
        np.array([[0, 1], [-(rate**2), -2 * damping * rate]]), [0, rate**2], 1
    )
    ring = run.recursion(2, lambda s, u: mode.A @ s.reshape(2, -1) + mode.B * u)
    run.linkage.append(lambda t, u: ring(t, u)[0])


def wall(run: Flawed) -> None:
    """The first joint meets a hard stop, within the range that it would move through."""
    place, velocity = run.between(0.3, 2) * run.sizes.motion[0], len(run.sizes.motion) // 2

    def stop(t: int, x: Array) -> Array:
        if x[0] > place:
            x[0], x[velocity] = place, min(x[velocity], 0.0)
        return x

    run.motion.append(stop)


def sensor_tone(run: Flawed) -> None:
    rate = 2 * np.pi * run.between(0.2, 3) * run.problem.plant.system.dt
    run.in_one_sensor(np.sin(rate * np.arange(run.sizes.steps)))


def sensor_bias(run: Flawed) -> None:
    run.in_one_sensor(np.ones(run.sizes.steps))


def coloured_noise(run: Flawed) -> None:
    pole = np.exp(-run.problem.plant.system.dt / run.between(0.05, 2))
    white = run.random.standard_normal(run.sizes.steps)
    run.in_one_sensor(lfilter([np.sqrt(1 - pole**2)], [1, -pole], white))


def outliers(run: Flawed) -> None:
    struck = run.random.random(run.sizes.steps) < run.between(0.001, 0.02)
    run.in_one_sensor(struck * run.random.choice([-1.0, 1.0], run.sizes.steps))


def filtered_velocity(run: Flawed) -> None:
    n = len(run.sizes.motion)
    share = -np.expm1(-1 / (run.random.uniform(0.2, 0.8) * run.sizes.margin))
    shares = np.repeat([1, share], n // 2)
    run.sensor.append(run.recursion(n, lambda last, y: last + shares * (y - last)))


def uneven_limits(run: Flawed) -> None:
    """These are declared."""
    near, far = run.between(0.7, 3) * run.sizes.effort, run.between(5, 30) * run.sizes.effort
    low, high = (near, far) if run.random.random() < 0.5 else (far, near)
    run.options |= {"u_min": -low, "u_max": high}


def own_gain(run: Flawed) -> None:
    """The user's K is LQR's for a much dearer effort, or a cheaper one."""
    problem = run.problem
    factor = run.between(10, 100) if run.random.random() < 0.6 else run.between(0.1, 0.3)
    run.options["K"] = lqr(problem.plant.system, problem.Q, factor * problem.R)[0]


def moving_setpoint(run: Flawed) -> None:
    """The first position is sent to six places in turn, by steps or along ramps."""
    steps, motion = run.sizes.steps, run.sizes.motion
    places = np.append(0, run.random.uniform(-1, 1, 6) * run.between(2, 20) * motion[0])
    stage = np.linspace(0, 6, steps, endpoint=False)
    path = np.interp(stage if run.random.random() < 0.5 else stage // 1, range(7), places)
    run.setpoints = np.outer(path, np.eye(len(motion))[0])


FLAWS: dict[str, Callable[[Flawed], None]] = {
    flaw.__name__.replace("_", " "): flaw
    for flaw in (
        rate_limit, rate_limit_with_effort, saturation, weak_spell, lag, dead_zone, backlash, gain,
        flexible_mode, wall, sensor_tone, sensor_bias, coloured_noise, outliers, filtered_velocity,
        uneven_limits, own_gain, moving_setpoint,
    )
}  # fmt: skip
