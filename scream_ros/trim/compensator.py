"""Trim's learned term: explore each axis, then learn v = θ · φ on its response."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from scream_ros.arrays import Array
from scream_ros.learned import Learned, entry
from scream_ros.stateful import Parts, Stateful
from scream_ros.trim.axis import STANDING_BACK, Axis, Phase
from scream_ros.trim.exploration import Exploration, Fitting
from scream_ros.trim.features import SIZE, Features
from scream_ros.trim.learners import Learners
from scream_ros.trim.models import Models
from scream_ros.trim.monitor import Summary
from scream_ros.trim.repetition import Repetition
from scream_ros.trim.small_gain import uncertainty

PERIOD = 0.1  # seconds between updates
REHEARSAL = 3.0  # seconds for which new learners learn before they are played
GENTLE = 0.09, 0.15  # a later test signal is within these shares of the limit and of the error
SHORTEST, EARLY = 10.0, 5.0  # seconds: of an exploration, and between tries at ending it
CLEAR = 15  # the significance at which it ends before its record is full


class TrimCompensator(Stateful):
    """Each step: `propose`, then `advance` with what was played.

    Attributes:
        exploring: Whether any axis is.
        test: The test signal of the coming step.
        trimming: Which axes' proposals may be played.
    """

    state = (
        "exploration", "fitting", "models", "features", "learners", "repetition", "axes",
        "trimming", "_log", "_filled", "_tried",
    )  # fmt: skip

    def __init__(self, dt: float, limit: Array, amplitude: Array, averaged: int, seed: int) -> None:
        count, steps = len(limit), min(max(round(PERIOD / dt), 2), 32)
        self._dt, self._limit, self._amplitude = dt, limit, amplitude
        self.exploration, self.models = Exploration(count, dt, seed), Models(count, dt)
        self.fitting, self.features = Fitting(self.exploration), Features(count, dt, steps)
        self.learners = Learners(count, dt, steps, averaged)
        self.repetition = Repetition(limit, dt, steps)
        self._ones = np.ones(SIZE)
        self.axes = Parts(
            Axis(*each, steps * dt) for each in zip(limit.tolist(), amplitude.tolist())
        )
        self.trimming, self._tried = np.zeros((2, count))
        # y, its target, v and ŷ, from the step before the period on
        self._log, self._filled = np.zeros((steps + 1, 4, count)), 0
        for axis in range(count):
            self.exploration.begin(axis, amplitude[axis])
        self.restored()

    def start(self, y: Array, r: Array, v: Array) -> None:
        """Begin without a past, with the correction v in force."""
        self.exploration.interrupt()
        self.features.restart(r)
        self.repetition.restart()
        self._filled, self.trimming = 0, 0 * self.trimming
        for index, axis in enumerate(self.axes):
            seconds = self._settle(index, y[index], r[index], v[index])
            if axis.phase in (Phase.SETTLING, Phase.TRIMMING, *STANDING_BACK):
                axis.settle(seconds)
        self._log[0] = y, r, v, self.models.predicted

    def propose(self, sample: Array, preview: Array | None) -> Array:
        """Return v for a step's [r, y]."""
        phi = self.features.push(sample, preview)
        v: Array = self._ones.dot(self.learners.decision * phi)
        return v + self.repetition.plan[self._filled]

    def coast(self, guess: Array) -> Array:
        """Stand in for a lost step, and return its [r, y]. Without a model, y is `guess`."""
        y = np.where(self.trimming, self.models.predicted + self.disturbance, guess)
        sample = np.array([self.features.coming, y])
        self.exploration.interrupt()
        self.propose(sample, None)
        return sample

    def advance(self, y: Array, r: Array, target: Array, v: Array, frozen: bool) -> bool:
        """Finish a step in which y should have been `target`. Say whether it ended a period."""
        self._filled += 1
        self._log[self._filled] = y, target, v, self.models.predicted
        self.models.advance(r, v)
        self.learners.advance()
        self.features.advance(self.models.predicted)
        if self.exploring:
            self.exploration.note(v * (self.test != 0) * (not frozen), r + v, y)
        ended = self._filled == len(self._log) - 1
        if ended:
            self._update(frozen)
            self._filled, self._log[0] = 0, self._log[-1]
            if self.exploring and not frozen:
                self._take_fit(y, r, v)
                self._begin_fit()
        if self.exploring:
            self.fitting.advance()
            self._prepare_test()
        return ended

    @property
    def disturbance(self) -> Array:
        """The last d = y − ŷ."""
        y, _, _, predicted = self._log[self._filled]
        return np.asarray(y - predicted)

    def learned(self) -> Learned:
        monitors = (axis.monitor for axis in self.axes)
        extremes = [(each.novelty.spread, each.novelty.roughness, each.peak) for each in monitors]
        seen = {"peaks": self.features.peaks.values.copy(), "extremes": np.array(extremes)}
        parts = self.models.learned() | self.learners.learned()
        return parts | self.repetition.memory.learned() | seen

    def adopt(self, learned: Mapping[str, Any]) -> None:
        """Take over what was learned. An axis that had no response explores."""
        self.models.adopt(learned)
        self.learners.adopt(learned)
        self.repetition.memory.adopt(learned)
        self.features.peaks.values = entry(learned, "peaks", (3, len(self.axes)))
        seen = entry(learned, "extremes", (len(self.axes), 3)).tolist()
        self.restored()
        for index in np.flatnonzero(self.models.known).tolist():
            self.exploration.end(index)
            self.axes[index].accept(0.0, 0.0)
            self.axes[index].monitor.begin(*seen[index][:2])
            self.axes[index].monitor.peak = seen[index][2]
        self._prepare_test()

    def restored(self) -> None:
        self._prepare_test()
        for index in range(len(self.axes)):
            self._assume(index)

    def _prepare_test(self) -> None:
        self.test = self.exploration.signal()
        self.exploring = bool(self.exploration.amplitude.any())

    def _update(self, frozen: bool) -> None:
        y, target, v, predicted = self._log.transpose(1, 2, 0)
        e, d = (y - target)[:, 1:], y - predicted
        own = self.learners.respond(self.features.end_period(), v[:, 1:])
        peaks = self.features.peaks
        signals = np.array([e, own, e - own, d[:, 1:] - d[:, :-1]])
        squares = np.einsum("ijk,ijk->ij", signals, signals) / e.shape[1]
        ends = y[:, -1], predicted[:, -1], e[:, -1], peaks.moving
        paths = np.abs(signals[3]).sum(axis=1), v.max(axis=1) - v.min(axis=1)
        summaries = np.array([*squares, *paths, *ends]).T.tolist()
        for index, (axis, summary) in enumerate(zip(self.axes, summaries)):
            if axis.update(Summary(*summary), self.models.known[index]):
                self._explore_again(index)
            elif axis.unsettled:
                self.features.settle(index, d[index, -1], self.models.predicted[index])
                self.features.expect(index, axis.monitor.novelty.roughness**0.5)
        self.trimming = np.array([axis.playing for axis in self.axes]) * 1.0
        cautious = np.array([axis.phase == Phase.CAUTIOUS for axis in self.axes])
        counts = np.array([axis.learning for axis in self.axes])
        if self.models.known.any():
            self.repetition.update(signals[2] + self.learners.proposed(), d[:, 1:], counts, frozen)
            self.repetition.plan *= ~cautious
        if counts.any() and not frozen:
            # Feedback near its bound rings differently in each cycle, which no forecast can mend.
            self.learners.update(signals[2], peaks, counts, 1 + self.repetition.memory.skill)
        self.learners.mix(peaks.unfamiliar <= 0, cautious)

    def _explore_again(self, index: int) -> None:
        """The test signal stays small beside the error, so that exploring does no harm."""
        amplitude = self._amplitude[index]
        if self.models.known[index]:
            most = min(GENTLE[0] * self._limit[index], GENTLE[1] * self.axes[index].plain ** 0.5)
            amplitude = max(min(amplitude, most), 1e-3 * amplitude)
        self.exploration.begin(index, amplitude)
        self.axes[index].explore()
        self._tried[index], self.exploring = 0, True

    def _begin_fit(self) -> None:
        """Start on the next axis whose record is ready, unless one is being fitted."""
        exploration = self.exploration
        full = exploration.rows == exploration.length
        early = exploration.seconds >= np.maximum(self._tried + EARLY, SHORTEST)
        ready = np.flatnonzero((exploration.amplitude > 0) & (full | early)).tolist()
        if ready and self.fitting.axis < 0:
            self.fitting.begin(ready[0])
            self._tried[ready[0]] = exploration.seconds[ready[0]]

    def _take_fit(self, y: Array, r: Array, v: Array) -> None:
        index, rows, fit = self.fitting.axis, self.fitting.rows, self.fitting.fit
        if fit is None:
            return
        self.fitting.end()
        full = rows == self.exploration.length
        if fit.response and (full or fit.significance > CLEAR):
            self.exploration.end(index)
            self.models.assume(index, fit.response, fit.error)
            self._assume(index)
            self.learners.forget(index)
            self.axes[index].monitor.begin(fit.spread, fit.roughness)
            self.axes[index].accept(self._settle(index, y[index], r[index], v[index]), REHEARSAL)
        elif full:
            stood = np.ptp(self.exploration.record(index, rows)[2]) < self._limit[index]
            self.exploration.end(index)
            self.axes[index].reject(fit.verdict, float(y[index]), bool(stood))

    def _assume(self, index: int) -> None:
        response = self.models.response(index)
        self.features.assume(index, response)
        error = uncertainty(response, self.models.errors[index], self._dt)
        self.learners.assume(index, response, error)
        self.repetition.assume(index, response, error)

    def _settle(self, index: int, y: float, r: float, v: float) -> float:
        """Start an axis's filters at rest. Return the seconds until that has died away."""
        self.models.settle(index, r, v)
        predicted = self.models.predicted[index]
        phi = self.features.settle(index, y - predicted, predicted)
        self.learners.settle(index, phi, v)
        return float(np.clip(self.models.response(index).settling * self._dt, 0.5, 3))
