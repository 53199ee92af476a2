"""Cancelling the part of the error that comes back with every cycle of a machine."""

import math

import numpy as np
from scipy.linalg import solve_toeplitz

from scream_ros.arrays import TINY, Array
from scream_ros.compensation.memory import LongMemory
from scream_ros.learning.hedge import Hedge
from scream_ros.stateful import Stateful
from scream_ros.trim.learners import FALL, JERK, RECENT, RISE
from scream_ros.trim.response import Response, Responses, frequencies

REACH = 0.4  # seconds that the inverse looks ahead, and back
CAUTION = 1.5  # the quick learners' feedback amplifies the model's error about this much
KEEP = 0.9  # about the most for which |KEEP − WG| + |WΔ| ≤ 1, whatever the size of Δ
RATE, SHARE = 4.0, 0.01  # Hedge's, each second


class Repetition(Stateful):
    """Plays v = −W ŝ, where ŝ is the forecast of  s = KEEP · ŝ + the error that is measured.

    This is iterative learning control on a cycle that it finds itself. W is the two-sided filter
    that minimises |1 − WG|² + |CAUTION · WΔ|² and v's jerk, so it inverts G only where G is known.
    Each cycle multiplies what is left by KEEP − W (G + Δ), and so mends what W misses.

    Hedge weighs that v against none, for each axis. Only that share of ŝ is carried on, and less if
    the forecast can amplify. The cycle is looked for in the change of the disturbance, since that
    stays as it is while the error shrinks.

    Attributes:
        plan: The coming period's v, with a row for each step.
    """

    state = (
        "memory",
        "hedge",
        "plan",
        "_proposal",
        "_forecasts",
        "_responses",
        "_level",
        "_disturbance",
    )

    def __init__(self, limit: Array, dt: float, steps: int) -> None:
        axes, self._reach, self._period = len(limit), math.ceil(REACH / dt), steps * dt
        self._limit, self._omega = limit, frequencies(dt)
        self.memory = LongMemory(axes, dt, steps + self._reach)
        prior = np.repeat([[1.0], [0.1]], axes, axis=1)
        self.hedge = Hedge(prior, 1.0, SHARE * self._period)
        self._responses = Responses(axes, dt, steps, 1)
        self._inverse = np.zeros((axes, steps, steps + 2 * self._reach))
        self._forecasts = np.zeros((steps + 2 * self._reach, axes))
        self.plan, self._proposal = np.zeros((steps, axes)), np.zeros((axes, steps, 1))
        self._level, self._disturbance = np.zeros(axes), np.zeros((axes, steps))

    def assume(self, axis: int, response: Response, uncertainty: Array) -> None:
        """`uncertainty` is |Δ| at each of the `frequencies`."""
        self._responses.assume(axis, response)
        taps = 2 * self._reach + 1
        omega = math.tau * np.fft.rfftfreq(32 * taps)
        G, error = response.at(omega), np.interp(omega, self._omega, uncertainty)
        power = np.fft.irfft(np.abs(G) ** 2 + (CAUTION * error) ** 2 + JERK * omega**4)
        ahead = np.roll(np.fft.irfft(G), self._reach)
        W = solve_toeplitz(power[:taps], ahead[:taps])
        for step, row in enumerate(self._inverse[axis]):
            row[step : step + taps] = -self._limit[axis] * W

    def update(self, error: Array, d: Array, counts: Array, frozen: bool) -> None:
        """Take a period's error without this v and its disturbance, as rows. Plan the next."""
        error, steps, weights = error * counts[:, None], len(self.plan), counts / self._limit
        effect = self._responses.along(self._proposal)[..., 0]
        forecast = self._forecasts[self._reach : self._reach + steps]
        share = self.hedge.weights[1] * counts / max(self.memory.gain, 1)
        carried = share * (KEEP * forecast + effect.T / self._limit)
        self.memory.push(error.T / self._limit + carried, (d - self._disturbance).T * weights)
        self._disturbance, both = d, np.array([error, error + effect])
        if not frozen:
            self.memory.learn()
            losses = np.einsum("ijk,ijk->ij", both, both) * counts
            self._level += (losses[0] - self._level) * self._period / RECENT
            regrets = self._period * RATE * (losses - losses[0]) / (self._level + TINY)
            self.hedge.update(np.minimum(np.maximum(regrets, -RISE), FALL))
        past = self._forecasts[steps : steps + self._reach]
        self._forecasts = np.concatenate((past, self.memory.forecast()))
        self._proposal = self._inverse @ self._forecasts.T[..., None]
        self.plan = self._proposal[..., 0].T * self.hedge.weights[1]

    def restart(self) -> None:
        """Keep the patterns, and drop the history that they are applied to."""
        self.memory.gap(None)
        self.plan, self._forecasts = 0 * self.plan, 0 * self._forecasts
        self._proposal = 0 * self._proposal
