"""Least-squares learners for each axis, under Hedge."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.linalg.lapack import dposv

from scream_ros.arrays import TINY, Array
from scream_ros.learned import Learned, entry
from scream_ros.learning.hedge import Hedge
from scream_ros.stateful import Stateful
from scream_ros.trim.features import CONSTANT, DIRECTION, DISTURBANCE, JUMP, LEVEL, PREVIEW, SIZE
from scream_ros.trim.peaks import Peaks
from scream_ros.trim.response import Response, Responses
from scream_ros.trim.small_gain import SmallGain

MEMORIES = (40.0, 4.0)  # seconds
LEARNERS = ((0, DISTURBANCE.start), (0, SIZE), (1, SIZE))  # each one's memory, and its features
BORROWED = 0.3  # seconds' worth of the long memory is added to the short one
SLEW = 1e-5  # the weight of (lag · Δv)², where the squared error's is 1
JERK = 0.05  # and of (Δ²v)²
# The ridge is the cost of PRIOR steps of noise in the features, which keeps unseen gains small.
PRIOR = 100
ROUGH = 0.02  # that noise in the speed and the disturbance, as a share of their peak changes
UNSTEADY = 1e-4  # in the speed, as a share of its peak
WAVERING = 0.03  # in the direction
DRIFTING = 0.003  # in the level, in seconds at the peak speed
JOLT = 0.5  # of a jump: the most that v answers it with
AFTER_A_JUMP = 0.003  # the least weight of a period
SWITCHING = 0.15  # seconds in which the θ that is played follows the learners'
ABANDONING = 0.04  # and in which it drops a feedback that may be swinging
RETURNING = 3.0  # seconds for that feedback to return, so that a swing is caught while it is small
RATE, SHARE = 2.0, 1e-5  # Hedge's, each second
RECENT = 2.0  # seconds, of the mean loss that Hedge's losses are measured in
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
        "hedge", "decision", "_mixture", "_policies", "_moments", "_domain", "_responses",
        "_last", "_level", "_turn", "_moving", "_on_the_move", "_caution",
    )  # fmt: skip

    def __init__(self, axes: int, dt: float, steps: int, averaged: int) -> None:
        # A mean hides a swing inside its window, so v's slew must be paid for instead.
        self._hidden = (averaged - 1) / 3
        count, self._period = len(LEARNERS), steps * dt
        self._keep = np.exp(-self._period / np.array(MEMORIES))[:, None]
        self.hedge = Hedge(np.ones((1 + count, axes)), RATE * self._period, SHARE * self._period)
        self.decision, self._policies = np.zeros((SIZE, axes)), np.zeros((count, axes, SIZE))
        self._mixture = self.decision.copy()
        self._borrowed, self._dt, self._caution = BORROWED / dt, dt, np.zeros(axes)
        self._moments = np.zeros((len(MEMORIES), axes, SIZE + 1, SIZE + 1))
        self._moving, self._on_the_move = np.zeros(axes, dtype=bool), self.hedge.weights.copy()
        self._domain = SmallGain(axes, dt, count)
        self._responses = Responses(axes, dt, steps, SIZE + count + 1)
        self._filtered = np.zeros((axes, steps, SIZE + count + 1))  # Gφ, each learner's Gv, and Gv
        self._last = np.zeros((axes, steps + 2, SIZE))
        self._level, self._slew, self._turn = np.zeros(axes), np.zeros((axes, 1, 1)), 0
        self.restored()

    def assume(self, axis: int, response: Response, uncertainty: Array) -> None:
        self._responses.assume(axis, response)
        self._domain.uncertainty[axis] = uncertainty
        self._slew[axis] = SLEW**0.5 * max(response.lag, 2) + self._hidden

    def forget(self, axis: int) -> None:
        self.decision[:, axis] = self._mixture[:, axis] = self._policies[:, axis] = 0
        self._moments[:, axis] = self._level[axis] = self._caution[axis] = 0
        self._domain.forget(axis)
        self.restored()
        weights = self.hedge.weights.copy()
        weights[:, axis] = self._on_the_move[:, axis] = self.hedge.prior[:, axis]
        self.hedge.start_from(weights)

    def settle(self, axis: int, phi: Array, v: float) -> None:
        """Start as if this φ and this v had been held for ever."""
        self._responses.settle(axis, np.concatenate((phi, self._policies[:, axis] @ phi, [v])))
        self._last[axis] = phi

    def advance(self) -> None:
        """Let a step pass. A sudden change of θ would be a jump in v."""
        self.decision += self._following * (self._mixture - self.decision)

    def respond(self, phi: Array, v: Array) -> Array:
        """Take a period's φ and v, and return G v."""
        proposed = phi @ self._policies.transpose(1, 2, 0)
        self._filtered = self._responses.along(
            np.concatenate((phi, proposed, v[..., None]), axis=2)
        )
        self._last = np.concatenate((self._last[:, -2:], phi), axis=1)
        return self._filtered[..., -1]

    def proposed(self) -> Array:
        """Return the G v of that period's proposals, as if they had been played in full."""
        return np.asarray(self._filtered[..., SIZE:-1] @ self.hedge.weights[1:].T[..., None])[
            ..., 0
        ]

    def update(self, plain: Array, peaks: Peaks, counts: Array, margin: float) -> None:
        """Learn from that period's e₀ on the axes where it `counts`, with this gain margin."""
        (axes, steps), filtered = plain.shape, self._filtered
        rows, changes = np.zeros((axes, 3, steps, SIZE + 1)), self._last[:, 1:] - self._last[:, :-1]
        rows[:, 0, :, :SIZE], rows[:, 0, :, SIZE] = filtered[..., :SIZE], plain
        rows[:, 1, :, :SIZE] = self._slew * changes[:, 1:]
        rows[:, 2, :, :SIZE] = JERK**0.5 * (changes[:, 1:] - changes[:, :-1])
        stacked = rows.reshape(axes, -1, SIZE + 1)
        # The long memory does not fade during a rest, so the next move finds what the last taught.
        keep = np.where([counts & peaks.moving, counts], self._keep, 1)
        self._moments *= keep[..., None, None]
        # No correction removes most of a jump's error, so that must not outweigh the smooth moves.
        jumps, usual = (self._last[:, -1, JUMP] ** 2).sum(axis=1), peaks.values[0] ** 2 + TINY
        weights = counts * np.maximum(usual / (usual + jumps), AFTER_A_JUMP)
        self._moments += (stacked * weights[:, None, None]).swapaxes(1, 2) @ stacked

        errors = plain[..., None] + filtered[..., SIZE:-1]
        losses = np.vstack(((plain * plain).sum(axis=1), (errors * errors).sum(axis=1).T))
        self._recall_weights(peaks.moving)
        mixed = (self.hedge.weights * losses).sum(axis=0)
        level = np.maximum(self._level + (mixed - self._level) * self._period / RECENT, 0.3 * mixed)
        self._level = np.where(counts, level, self._level)
        regrets, rate = (losses - mixed) * counts / (level + TINY), self.hedge.rate
        self.hedge.update(np.minimum(np.maximum(regrets, -RISE / rate), FALL / rate))
        self._turn = (self._turn + 1) % len(LEARNERS)
        self._solve(self._turn, peaks.values, counts, margin)

    def learned(self) -> Learned:
        return {
            "weights": np.array([self.hedge.weights, self._on_the_move]),
            "policies": self._policies.copy(),
            "moments": self._moments.copy(),
            "multipliers": self._domain.multipliers.copy(),
        }

    def adopt(self, learned: Mapping[str, Any]) -> None:
        weights, self._policies, self._moments, self._domain.multipliers = (
            entry(learned, name, own.shape) for name, own in self.learned().items()
        )
        self.hedge.start_from(weights[0])
        self._on_the_move = weights[1]
        everywhere = np.ones(len(self._level), dtype=bool)
        self.mix(everywhere, ~everywhere)
        self.decision = self._mixture.copy()

    def mix(self, familiar: NDArray[np.bool_], cautious: NDArray[np.bool_]) -> None:
        """Choose the θ to play: with no feedback if `cautious`, and no other unless `familiar`."""
        self._mixture = (self.hedge.weights[1:, :, None] * self._policies).sum(axis=0).T.copy()
        self._caution = np.maximum(self._caution - self._period / RETURNING, cautious)
        self.restored()
        if self._caution.any():
            feedforward = self._policies[0].T * (1 - self.hedge.weights[0])
            self._mixture += self._caution * (feedforward - self._mixture)
        self._mixture[PREVIEW.start : DISTURBANCE.start] *= familiar

    def restored(self) -> None:
        seconds = np.where(self._caution == 1, ABANDONING, SWITCHING)
        self._following = np.minimum(self._dt / seconds, 1)

    def _recall_weights(self, moving: NDArray[np.bool_]) -> None:
        """A rest says nothing of who is best on the move, so a move resumes with its weights."""
        starting, self._moving = moving & ~self._moving, moving
        if starting.any():
            self.hedge.start_from(np.where(starting, self._on_the_move, self.hedge.weights))
        self._on_the_move = np.where(moving, self.hedge.weights, self._on_the_move)

    def _solve(self, learner: int, peaks: Array, counts: Array, margin: float) -> None:
        memory, size = LEARNERS[learner]
        moments, theta = self._moments[memory], self._policies[learner]
        if memory:  # what the recent past does not show is taken from the long memory
            counted = self._moments[0, :, CONSTANT, CONSTANT, None, None]
            moments = moments + self._moments[0] * (self._borrowed / (counted + self._borrowed))
        H = moments[:, :size, :size].copy()
        diagonal = H.reshape(len(H), -1)[:, :: size + 1]
        diagonal += 1e-9 * diagonal + TINY
        change, jolt, speed = peaks[..., None]
        noise = (ROUGH * change) ** 2 + (UNSTEADY * speed) ** 2
        diagonal[:, PREVIEW.start : JUMP.start] += PRIOR * noise
        diagonal[:, LEVEL] += PRIOR * (DRIFTING * speed[:, 0] / self._dt) ** 2
        diagonal[:, JUMP] += PRIOR * change**2 + diagonal[:, JUMP].max(axis=1, keepdims=True)
        diagonal[:, DIRECTION] += PRIOR * WAVERING**2
        if size == SIZE:
            diagonal[:, DISTURBANCE] += PRIOR * (ROUGH * jolt) ** 2
            whole = np.concatenate((theta, np.ones((len(H), 1))), axis=1)[..., None]
            cost = np.abs(whole.swapaxes(1, 2) @ moments @ whole)
            H[:, DISTURBANCE, DISTURBANCE] += cost * self._domain.penalty(learner)
        step = np.zeros_like(theta)
        for axis in np.flatnonzero(counts).tolist():
            _, solution, failed = dposv(H[axis], moments[axis, :size, SIZE])
            if not failed:
                step[axis, :size] = -solution - theta[axis, :size]
        if size == SIZE:
            taps = theta[:, DISTURBANCE], step[:, DISTURBANCE]
            step *= self._domain.share(learner, *taps, counts, margin)
        theta += step
        # The bank is orthonormal, so the norm of these taps bounds the answer to a unit jump.
        norms = np.linalg.norm(theta[:, JUMP], axis=1, keepdims=True)
        theta[:, JUMP] /= np.maximum(norms / JOLT, 1)
