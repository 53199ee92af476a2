"""The state, where sensors give only part of it or give it with noise."""

from __future__ import annotations

import math
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from scream_ros.arrays import Array
from scream_ros.config.description import Robot
from scream_ros.control.feedback import delay_taps
from scream_ros.control.kalman import KalmanBank
from scream_ros.control.lqr import lqr
from scream_ros.errors import ScreamError

DIRECT, DECLARED, POSITIONS = range(3)  # readings as they are; filtered; joints' velocities missing


class Observer:
    """Call `estimate`, then `advance`, once a sample. All is measured from the operating point.

    Complete readings pass unchanged unless the robot file declares noise. Without a model,
    missing velocities are differences of positions.
    """

    def __init__(self, robot: Robot) -> None:
        self.robot = robot
        self.mode = DIRECT
        self._positions, self._velocities = np.array(robot.pairs, dtype=int).reshape(-1, 2).T
        paths = [path for source in robot.sources for path in source.fields]
        noise = np.where([path is None for path in paths], math.inf, robot.noise)
        self._ignored = np.isinf(noise)
        self._usual = DECLARED if noise.any() else DIRECT
        self._taps = delay_taps(robot.delay, math.ceil(robot.delay) + 1)
        self._sent = np.zeros((len(self._taps), robot.inputs))  # newest first
        self._y, self._x = np.zeros((2, robot.states))
        self._banks: dict[int, KalmanBank] = {}
        if robot.model is None:
            if not set(np.flatnonzero(self._ignored)) <= set(self._velocities):
                raise ScreamError("model: is needed to estimate a state that has no sensor")
            return
        if noise.any():
            self._banks[DECLARED] = self._bank(noise)
        if robot.pairs and not self._ignored[self._positions].any():
            noise[self._velocities] = math.inf
            with suppress(ScreamError):  # velocities may never be missing; differences remain
                self._banks[POSITIONS] = self._bank(noise)

    @property
    def description(self) -> str:
        if self.mode == DIRECT:
            return "the sensors"
        how = "a Kalman observer" if self.mode in self._banks else "differences of positions"
        return f"{how}, since velocities are missing" if self.mode == POSITIONS else how

    def estimate(self, readings: Sequence[float], periods: int = 1) -> Array:
        """Return the state. A missing reading is NaN; `periods` is the sampler's."""
        y = self._y = np.array(readings)
        mode = self._usual
        if math.isnan(sum(readings)) and (not mode or np.isnan(y[~self._ignored]).any()):
            mode = POSITIONS
        if mode == DIRECT:
            x = y
        elif mode in self._banks:
            bank = self._banks[mode]
            if not periods:
                bank.start(np.nan_to_num(y))
            elif mode != self.mode:  # carry on from the last estimate
                bank.start(self._x)
                bank.advance(None, self._taps.dot(self._sent))
            for _ in range(periods - 1):
                bank.advance(None, self._sent[0])
            x = bank.estimate(y)
        else:
            x = self._differences(y, periods)
        self.mode, self._x = mode, x
        return x

    def advance(self, u: Array) -> None:
        """Note the command that answered the last sample."""
        self._sent = np.vstack((u, self._sent[:-1])) if self.robot.delay else u[None]
        if self.mode in self._banks:
            self._banks[self.mode].advance(self._y, self._taps.dot(self._sent))

    def assume(self, u: Array) -> None:
        """Take `u` as the command that has been in force."""
        self._sent = np.tile(u, (len(self._taps), 1))

    def carry_on(self, x: Array, u: Array) -> None:
        """Take over from another observer, whose last estimate was answered by `u`."""
        self.mode, self._x = DIRECT, x
        self.assume(u)

    def _differences(self, y: Array, periods: int) -> Array:
        rates = np.zeros(len(y))
        if periods:
            moved = (y - self._x)[self._positions]
            rates[self._velocities] = moved / (periods * self.robot.dt)
        return np.where(np.isnan(y) | self._ignored, rates, y)

    def _bank(self, noise: Array) -> KalmanBank:
        robot = self.robot
        A, B, n = robot.system.A, robot.system.B, robot.states
        cost_to_go = np.diag(lqr(robot.system, robot.Q, robot.R)[1])
        size = np.where(cost_to_go > 0, cost_to_go, cost_to_go.max()) ** -0.5
        # A force moves a position only through its velocity; else no velocity could be inferred.
        integrates = np.abs(A / robot.dt - 1) < 0.2
        forced = np.sum(integrates & np.isinf(noise) & ~np.eye(n, dtype=bool), axis=1) == 0
        forced[self._positions] = False
        E = ((np.eye(n) + A) / 2)[:, forced]
        E = E[:, E.any(axis=0)]
        return KalmanBank(robot.system, E if E.size else B[:, B.any(axis=0)], noise, size)
