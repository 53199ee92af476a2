"""Holding a robot where it is, with plain feedback and no learning."""

from __future__ import annotations

from collections import deque
from itertools import islice

import numpy as np

from scream_ros.arrays import Array
from scream_ros.config.description import Robot

LOAD_MEMORY = 0.25  # seconds over which the load is averaged


class Brake:
    """Under a constant load w and a constant v, the loop u = −Kx + v comes to rest at

        x = X v + (I − A + BK)⁻¹ w.

    The brake takes the v that rests nearest to the robot's present positions, in the cost's
    metric, with w the recent mean disturbance. It then keeps that v, so nothing winds up while an
    emergency stop holds the actuators.
    """

    def __init__(self, robot: Robot) -> None:
        self.robot, self._feedback = robot, robot.make_controller("lqr")
        A, B, K, n = robot.system.A, robot.system.B, self._feedback.K, robot.states
        self._sag = np.linalg.inv(np.eye(n) - A + B @ K)
        self._holding = self._feedback.baseline.holding
        self._rest = self._sag @ B @ (K + self._holding)
        self._positions = robot.positions
        steps = min(max(round(LOAD_MEMORY / robot.dt), 2), 250)
        self._recent: deque[tuple[Array, Array, bool]] = deque(maxlen=steps)
        self._setpoint = self._anchor = self._leeway = np.zeros(n)

    def note(self, x: Array, u: Array, follows: bool) -> None:
        """Take each state, the command that answered it, and whether it follows the last."""
        self._recent.append((x, u, follows))

    def forget(self) -> None:
        self._recent.clear()

    def rest(self, x: Array) -> Array:
        """The equilibrium without a load that is nearest to the positions of x."""
        return self._rest.dot(x * self._positions)

    def continuing(self, x: Array) -> Array:
        """The command that keeps the robot going as it is in x: at its place, or at its speed."""
        return self._holding.dot(x)

    def holding(self) -> Array:
        """The command that holds the robot where it was last seen, with its load."""
        if not self._recent:
            return np.zeros(self.robot.inputs)
        sag = self._sag.dot(self._load())
        setpoint = self._recent[-1][0] * self._positions - sag
        return self._holding.dot(setpoint) - self._feedback.K.dot(sag)

    def engage(self, x: Array, u: Array) -> None:
        """Begin to hold the robot at x, where the command u is in force."""
        self._setpoint = x * self._positions - self._sag.dot(self._load())
        self._anchor = self.rest(x)
        safety = self.robot.safety
        self._leeway = np.maximum(safety.high, -safety.low) + np.abs(x - self._anchor)
        self._feedback.start(u)

    def holds(self, x: Array) -> bool:
        """Whether x is within the envelope's width of where the brake began, and of how it moved.

        Feedback that loses more ground than that may be what is wrong.
        """
        return bool((np.abs(x - self._anchor) <= self._leeway).all())

    def command(self, x: Array) -> Array:
        return self._feedback.step(x, self._setpoint)

    def _load(self) -> Array:
        """The mean of w = x' − A x − B u over the recent steps."""
        system = self.robot.system
        if not any(follows for _, _, follows in islice(self._recent, 1, None)):
            return np.zeros(system.states)
        x, u, follows = map(np.array, zip(*self._recent))
        w = x[1:] - system.step(x[:-1], u[:-1])
        return np.asarray(w[follows[1:]].mean(axis=0))
