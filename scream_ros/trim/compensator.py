"""Trim's learned term: explore each axis, then learn v = θ · φ on its response."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from scream_ros.arrays import Array
from scream_ros.learned import Learned, entry
from scream_ros.stateful import Stateful
from scream_ros.trim.axis import Axes, Axis, Phase
from scream_ros.trim.exploration import Exploration
from scream_ros.trim.features import SIZE, Features
from scream_ros.trim.learners import Learners
from scream_ros.trim.models import Models
from scream_ros.trim.monitor import Summary

PERIOD = 0.1  # seconds between updates
REHEARSAL = 3.0  # seconds for which new learners learn before they are played
GENTLE = 0.09, 0.25  # a later test signal is within these shares of the limit and of the error
EARLY, CLEAR = 5.0, 25  # it may end after a multiple of these seconds, at this significance


class TrimCompensator(Stateful):
    """Each step: `propose`, then `advance` with what was played.

    Attributes:
        test: The test signal of the coming step.
        trimming: Which axes' proposals may be played.
    """

    state = (
        "exploration", "models", "features", "learners", "axes", "test", "trimming", "disturbance",
        "_phi", "_log", "_filled", "_tried",
    )  # fmt: skip

    def __init__(self, dt: float, limit: Array, amplitude: Array, seed: int) -> None:
        count, steps = len(limit), min(max(round(PERIOD / dt), 2), 32)
        self._dt, self._limit, self._amplitude = dt, limit, amplitude
        self.exploration, self.models = Exploration(count, dt, seed), Models(count, dt)
        self.features, self.learners = Features(count, dt), Learners(count, dt, steps)
        self.axes = Axes(Axis(each, steps * dt) for each in limit.tolist())
        self.trimming, self.disturbance, self._tried = np.zeros((3, count))
        self._phi, self._filled = np.zeros((count, steps, SIZE)), 0
        self._log = np.zeros((3, count, steps + 1))  # e, v and d, from the step before on
        for axis in range(count):
            self.exploration.begin(axis, amplitude[axis])
        self.test = self.exploration.signal()
        self.restored()

    def start(self, y: Array, r: Array, v: Array) -> None:
        """Begin without a past, with the correction v in force."""
        self.exploration.interrupt()
        self._filled, self.trimming = 0, 0 * self.trimming
        for index, axis in enumerate(self.axes):
            seconds = self._settle(index, y[index], r[index], v[index], moving=False)
            if axis.phase in (Phase.SETTLING, Phase.TRIMMING, Phase.RELEASED):
                axis.settle(seconds)

    def propose(self, y: Array, r: Array, preview: Array | None) -> Array:
        phi, self.disturbance = self._phi[:, self._filled], y - self.models.predicted
        self.features.push(r, self.disturbance, preview, phi)
        return np.asarray(np.einsum("ij,ij->i", self.learners.decision, phi))

    def coast(self, guess: Array) -> tuple[Array, Array]:
        """Stand in for a lost step, and return its y and r. Without a model, y is `guess`."""
        y = np.where(self.trimming, self.models.predicted + self.disturbance, guess)
        r = self.features.reference + self.features.speed
        self.exploration.interrupt()
        self.propose(y, r, None)
        return y, r

    def advance(self, y: Array, r: Array, target: Array, v: Array, frozen: bool) -> bool:
        """Finish a step in which y should have been `target`. Say whether it ended a period."""
        self._filled += 1
        self._log[:, :, self._filled] = y - target, v, self.disturbance
        if self.exploration.amplitude.any():
            self.exploration.note(v * (self.test != 0) * (not frozen), r + v, y)
        self.models.advance(r, v)
        ended = self._filled == self._phi.shape[1]
        if ended:
            self._update(y, frozen)
            self._filled, self._log[..., 0] = 0, self._log[..., -1]
        if self.exploration.amplitude.any():
            if not frozen:
                self._fit_one(y, r, v)
            self.test = self.exploration.signal()
        return ended

    def learned(self) -> Learned:
        return (
            self.models.learned() | self.learners.learned() | {"peaks": self.features.peaks.copy()}
        )

    def adopt(self, learned: Mapping[str, Any]) -> None:
        """Take over what was learned. An axis that had no response explores."""
        self.models.adopt(learned)
        self.learners.adopt(learned)
        self.features.peaks = entry(learned, "peaks", self.features.peaks.shape)
        self.restored()
        for index in np.flatnonzero(self.models.known).tolist():
            self.exploration.end(index)
            self.axes[index].accept(0.0, 0.0)
        self.test = self.exploration.signal()

    def restored(self) -> None:
        self.models.restored()
        for index in range(len(self.axes)):
            self._assume(index)

    def _update(self, y: Array, frozen: bool) -> None:
        e, v, d = self._log[..., 1:]
        own = self.learners.respond(self._phi, v)
        signals = np.array([e, own, e - own, d - self._log[2, :, :-1]])
        squares = np.einsum("ijk,ijk->ij", signals, signals)
        ends = y, y - self.disturbance, e[:, -1]
        summaries = np.vstack((squares / e.shape[1], ends)).T.tolist()
        for index, (axis, summary) in enumerate(zip(self.axes, summaries)):
            if axis.update(Summary(*summary), self.models.known[index]):
                self._explore_again(index)
        self.trimming = np.array([axis.phase == Phase.TRIMMING for axis in self.axes]) * 1.0
        counts = np.array([axis.learning for axis in self.axes])
        if counts.any() and not frozen:
            self.learners.update(signals[2], self.features.peaks, counts)

    def _explore_again(self, index: int) -> None:
        """The test signal stays small beside the error, so that exploring does no harm."""
        amplitude = self._amplitude[index]
        if self.models.known[index]:
            most = min(GENTLE[0] * self._limit[index], GENTLE[1] * self.axes[index].plain ** 0.5)
            amplitude = max(min(amplitude, most), 1e-3 * amplitude)
        self.exploration.begin(index, amplitude)
        self.axes[index].explore()
        self._tried[index] = 0

    def _fit_one(self, y: Array, r: Array, v: Array) -> None:
        """Fit an axis whose record is ready. A fit is slow, so there is at most one a period."""
        exploration = self.exploration
        if self._filled:
            return
        full = exploration.rows == exploration.length
        early = self.models.known & (exploration.seconds >= self._tried + EARLY)
        for index in np.flatnonzero((exploration.amplitude > 0) & (full | early)).tolist()[:1]:
            fit, self._tried[index] = exploration.fit(index), exploration.seconds[index]
            if fit.response and (full[index] or fit.significance > CLEAR):
                exploration.end(index)
                self.models.assume(index, fit.response, fit.error)
                self._assume(index)
                self.learners.forget(index)
                settling = self._settle(index, y[index], r[index], v[index], moving=True)
                self.axes[index].accept(settling, REHEARSAL)
            elif full[index]:
                stood = np.ptp(exploration.record(index)[2]) < self._limit[index]
                exploration.end(index)
                self.axes[index].reject(fit.verdict, float(y[index]), bool(stood))

    def _assume(self, index: int) -> None:
        response = self.models.response(index)
        self.features.assume(index, response, self.models.slip[index])
        self.learners.assume(index, response, self.models.errors[index])

    def _settle(self, index: int, y: float, r: float, v: float, moving: bool) -> float:
        """Start an axis's filters at rest. Return the seconds until that has died away."""
        self.models.settle(index, r, v)
        phi = self.features.settle(index, r, y - self.models.predicted[index], moving)
        self.learners.settle(index, phi, v)
        response = self.models.response(index)
        return float(np.clip((response.delay + 4 / response.decay) * self._dt, 0.5, 3))
