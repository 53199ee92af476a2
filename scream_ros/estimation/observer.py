"""The state, where sensors give only part of it or give it with noise."""

from __future__ import annotations

import math
from collections.abc import Sequence
from contextlib import suppress

import numpy as np
from numpy.typing import ArrayLike

from scream_ros.arrays import Array, vector
from scream_ros.errors import ScreamError
from scream_ros.estimation.kalman import KalmanBank
from scream_ros.models.delay_line import DelayLine
from scream_ros.models.lqr import lqr
from scream_ros.models.system import LinearSystem

DIRECT, DECLARED, POSITIONS = range(3)  # readings as they are; filtered; joints' velocities missing


class Observer:
    """Call `estimate`, then `advance`, once a sample. All is measured from the operating point.

    Complete readings pass unchanged, unless there is `noise`.

    Args:
        system: The plant's model.
        Q, R: Its cost, which gives the states a common scale.
        noise: Each sensor's deviation; infinite for a state that has none. Only ratios matter.
        joints: The position's and the velocity's index, for each joint whose velocity may be NaN.
        delay: Steps from a command to its effect.
    """

    def __init__(
        self,
        system: LinearSystem,
        Q: ArrayLike,
        R: ArrayLike,
        *,
        noise: ArrayLike = 0.0,
        joints: Sequence[tuple[int, int]] = (),
        delay: float = 0,
    ) -> None:
        deviations = vector("noise", noise, system.states, infinite=True)
        if not (deviations >= 0).all():
            raise ScreamError("noise: must not be negative")
        if not np.isin(joints, range(system.states)).all():
            raise ScreamError(f"joints: expected pairs of indices below {system.states}")
        self._differences = Differences(system.dt, deviations, joints)
        self.mode, self._usual = DIRECT, DECLARED if deviations.any() else DIRECT
        self._ignored = np.isinf(deviations)
        self._line = DelayLine(system.inputs, delay)
        self._y, self._x = np.zeros((2, system.states))
        self._banks: dict[int, KalmanBank] = {}
        positions, velocities = np.array(joints, dtype=int).reshape(-1, 2).T
        cost_to_go = np.diag(lqr(system, Q, R)[1])
        size = np.where(cost_to_go > 0, cost_to_go, cost_to_go.max()) ** -0.5
        if deviations.any():
            self._banks[DECLARED] = _bank(system, deviations, size, positions)
        if joints and not self._ignored[positions].any():
            deviations[velocities] = math.inf
            with suppress(ScreamError):  # then `description` names the differences that stand in
                self._banks[POSITIONS] = _bank(system, deviations, size, positions)

    @property
    def description(self) -> str:
        if self.mode not in self._banks:
            return "the sensors" if self.mode == DIRECT else Differences.DESCRIPTION
        return "a Kalman observer" + ", since velocities are missing" * (self.mode == POSITIONS)

    def estimate(self, readings: Sequence[float], periods: int = 1) -> Array:
        """Return the state. A missing reading is NaN.

        `periods` have passed since the last sample; 0 says that this one has no usable past.
        """
        x = y = self._y = np.array(readings, dtype=float)
        mode = self._usual
        if math.isnan(sum(readings)) and (not mode or np.isnan(y[~self._ignored]).any()):
            mode = POSITIONS
        if mode in self._banks:
            bank = self._banks[mode]
            if not periods:
                bank.start(np.nan_to_num(y))
            elif mode != self.mode:  # carry on from the last estimate
                bank.start(self._x)
                bank.advance(None, self._line.acting())
            for _ in range(periods - 1):
                bank.advance(None, self._line.sent[0])
            x = bank.estimate(y)
        elif mode != DIRECT:
            x = self._differences.between(self._x, y, periods)
        self.mode, self._x = mode, x
        return x

    def advance(self, u: Array) -> None:
        """Note the command that answered the last sample."""
        acting = self._line.push(u)
        if self.mode in self._banks:
            self._banks[self.mode].advance(self._y, acting)

    def assume(self, u: Array) -> None:
        """Take `u` as the command that has been in force."""
        self._line.fill(u)

    def carry_on(self, x: Array, u: Array) -> None:
        """Take over from another observer, whose last estimate was answered by `u`."""
        self.mode, self._x = DIRECT, x
        self.assume(u)


class Differences:
    """What stands in for an observer without a model: a missing velocity is a difference."""

    DESCRIPTION = "differences of positions, since velocities are missing"

    def __init__(self, dt: float, noise: Array, joints: Sequence[tuple[int, int]]) -> None:
        self._dt, self._ignored = dt, np.isinf(noise)
        self._positions, self._velocities = np.array(joints, dtype=int).reshape(-1, 2).T
        self.mode, self._x = DIRECT, np.zeros(len(noise))

    @property
    def description(self) -> str:
        return "the sensors" if self.mode == DIRECT else self.DESCRIPTION

    def estimate(self, readings: Sequence[float], periods: int = 1) -> Array:
        y = np.array(readings, dtype=float)
        self.mode = POSITIONS if np.isnan(y).any() or self._ignored.any() else DIRECT
        self._x = self.between(self._x, y, periods) if self.mode else y
        return self._x

    def between(self, before: Array, y: Array, periods: int) -> Array:
        rates = np.zeros(len(y))
        if periods:
            rates[self._velocities] = (y - before)[self._positions] / (periods * self._dt)
        return np.where(np.isnan(y) | self._ignored, rates, y)

    def advance(self, u: Array) -> None:
        """Commands tell it nothing."""

    assume = advance

    def carry_on(self, x: Array, u: Array) -> None:
        self._x = x


def _bank(system: LinearSystem, noise: Array, size: Array, positions: Array) -> KalmanBank:
    A, B, n = system.A, system.B, system.states
    # A force moves a position only through its velocity; else no velocity could be inferred.
    forced = np.sum(system.integrates() & np.isinf(noise), axis=1) == 0
    forced[positions] = False
    E = ((np.eye(n) + A) / 2)[:, forced]
    E = E[:, E.any(axis=0)]
    return KalmanBank(system, E if E.size else B[:, B.any(axis=0)], noise, size)
