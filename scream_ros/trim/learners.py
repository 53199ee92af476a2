"""Least-squares learners for each axis, under Hedge."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy.linalg.lapack import dposv

from scream_ros.arrays import TINY, Array
from scream_ros.learned import Learned, entry
from scream_ros.learning.hedge import Hedge
from scream_ros.stateful import Stateful
from scream_ros.trim.features import DIRECTION, DISTURBANCE, JUMP, PREVIEW, SIZE, SPEED
from scream_ros.trim.response import Response, Responses
from scream_ros.trim.small_gain import SmallGain

MEMORIES = (40.0, 4.0)  # seconds
LEARNERS = ((0, DISTURBANCE.start), (0, SIZE), (1, SIZE))  # each one's memory, and its features
SLEW = 1e-4  # the weight of (lag · Δv)², where the squared error's is 1
JERK = 0.1  # and of (Δ²v)²
ROUGH = 1e-3  # of the reference's squared acceleration, as a ridge on its features
PRIOR = 100  # steps
DIR = 1e-2
SPD = 1e-6
RATE, SHARE = 2.0, 1e-5  # Hedge's, each second
LEVEL = 2.0  # seconds, of the mean loss that Hedge's losses are measured in
RISE, FALL = 0.8, 4  # the most that one period moves a log-weight


class Learners(Stateful):
    """No correction, then the LEARNERS. With e₀ the error without trim, each of those minimises

        Σ (e₀ + θ · Gφ)² + SLEW (lag · θ · Δφ)² + JERK (θ · Δ²φ)²

    over its memory, within the small-gain domain. The first has no feedback, so no wrong model
    can make it unstable. Hedge weighs each by the error of its own copy of the model.

    Attributes:
        decision: The θ that is played, with a column for each axis.
    """

    state = (
        "hedge", "decision", "_policies", "_moments", "_domain", "_responses",
        "_outputs", "_last", "_level", "_turn",
    )  # fmt: skip

    def __init__(self, axes: int, dt: float, steps: int) -> None:
        count, self._period = len(LEARNERS), steps * dt
        self._keep = np.exp(-self._period / np.array(MEMORIES))[:, None]
        self.hedge = Hedge(np.ones((1 + count, axes)), RATE * self._period, SHARE * self._period)
        self.decision, self._policies = np.zeros((SIZE, axes)), np.zeros((count, axes, SIZE))
        self._moments = np.zeros((len(MEMORIES), axes, SIZE + 1, SIZE + 1))
        self._domain = SmallGain(axes, dt, count)
        self._responses = Responses(axes, dt, steps, SIZE + count + 1)
        self._outputs = np.zeros((axes, steps + 1, SIZE + count + 1))
        self._last = np.zeros((axes, steps + 2, SIZE))
        self._level, self._slew, self._turn = np.zeros(axes), np.zeros((axes, 1, 1)), 0

    def assume(self, axis: int, response: Response, error: Array) -> None:
        self._responses.assume(axis, response)
        self._domain.assume(axis, response, error)
        self._slew[axis] = SLEW**0.5 * max(response.lag, 2)

    def forget(self, axis: int) -> None:
        self.decision[:, axis] = self._policies[:, axis] = 0
        self._moments[:, axis] = self._level[axis] = 0
        self._domain.forget(axis)
        weights = self.hedge.weights.copy()
        weights[:, axis] = self.hedge.prior[:, axis]
        self.hedge.start_from(weights)

    def settle(self, axis: int, phi: Array, v: float) -> None:
        """Start as if this φ and this v had been held for ever."""
        self._responses.settle(axis, np.concatenate((phi, self._policies[:, axis] @ phi, [v])))
        self._last[axis] = phi

    def respond(self, phi: Array, v: Array) -> Array:
        """Take a period's φ and v, and return G v."""
        proposed = phi @ self._policies.transpose(1, 2, 0)
        outputs = self._responses.outputs(np.concatenate((phi, proposed, v[..., None]), axis=2))
        self._outputs = np.concatenate((self._outputs[:, -1:], outputs), axis=1)
        self._last = np.concatenate((self._last[:, -2:], phi), axis=1)
        return self._outputs[:, :-1, -1]

    def update(self, plain: Array, peaks: Array, counts: Array) -> None:
        """Learn from that period's e₀, on the axes where it `counts`. `peaks` are the features'."""
        (axes, steps), filtered = plain.shape, self._outputs[:, :-1]
        rows, changes = np.zeros((axes, 3, steps, SIZE + 1)), self._last[:, 1:] - self._last[:, :-1]
        rows[:, 0, :, :SIZE], rows[:, 0, :, SIZE] = filtered[..., :SIZE], plain
        rows[:, 1, :, :SIZE] = self._slew * changes[:, 1:]
        rows[:, 2, :, :SIZE] = JERK**0.5 * (changes[:, 1:] - changes[:, :-1])
        stacked = rows.reshape(axes, -1, SIZE + 1)
        keep = np.where(counts, self._keep, 1)
        self._moments *= keep[..., None, None]
        self._moments += (stacked * counts[:, None, None]).swapaxes(1, 2) @ stacked

        errors = plain[..., None] + filtered[..., SIZE:-1]
        losses = np.vstack(((plain * plain).sum(axis=1), (errors * errors).sum(axis=1).T))
        mixed = (self.hedge.weights * losses).sum(axis=0)
        level = np.maximum(self._level + (mixed - self._level) * self._period / LEVEL, 0.3 * mixed)
        self._level = np.where(counts, level, self._level)
        regrets, rate = (losses - mixed) * counts / (level + TINY), self.hedge.rate
        self.hedge.update(np.minimum(np.maximum(regrets, -RISE / rate), FALL / rate))
        self._turn = (self._turn + 1) % len(LEARNERS)
        self._solve(self._turn, peaks, counts)
        self._mix()

    def learned(self) -> Learned:
        return {
            "weights": self.hedge.weights.copy(),
            "policies": self._policies.copy(),
            "moments": self._moments.copy(),
            "multipliers": self._domain.multipliers.copy(),
        }

    def adopt(self, learned: Mapping[str, Any]) -> None:
        weights, self._policies, self._moments, self._domain.multipliers = (
            entry(learned, name, own.shape) for name, own in self.learned().items()
        )
        self.hedge.start_from(weights)
        self._mix()

    def _mix(self) -> None:
        self.decision = (self.hedge.weights[1:, :, None] * self._policies).sum(axis=0).T.copy()

    def _solve(self, learner: int, peaks: Array, counts: Array) -> None:
        memory, size = LEARNERS[learner]
        moments, theta = self._moments[memory], self._policies[learner]
        H = moments[:, :size, :size].copy()
        diagonal = H.reshape(len(H), -1)[:, :: size + 1]
        diagonal += 1e-9 * diagonal + TINY
        diagonal[:, PREVIEW.start : SPEED.stop] += PRIOR * (
            ROUGH * peaks[0, :, None] ** 2 + SPD * peaks[2, :, None] ** 2
        )
        diagonal[:, JUMP] += PRIOR * peaks[0, :, None] ** 2
        diagonal[:, DIRECTION] += PRIOR * DIR
        if size == SIZE:
            whole = np.concatenate((theta, np.ones((len(H), 1))), axis=1)[..., None]
            cost = np.abs(whole.swapaxes(1, 2) @ moments @ whole)
            H[:, DISTURBANCE, DISTURBANCE] += cost * self._domain.penalty(learner)
        step = np.zeros_like(theta)
        for axis in np.flatnonzero(counts).tolist():
            _, solution, failed = dposv(H[axis], moments[axis, :size, SIZE])
            if not failed:
                step[axis, :size] = -solution - theta[axis, :size]
        if size == SIZE:
            step *= self._domain.share(learner, theta[:, DISTURBANCE], step[:, DISTURBANCE], counts)
        theta += step
        theta[:, JUMP] /= np.maximum(np.linalg.norm(theta[:, JUMP], axis=1, keepdims=True), 1)
