"""Peers that are told what Scream.Control has to find: a disturbance's period, or its spectrum."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from scream_ros.arrays import Array
from scream_ros.compensation.compensator import Compensator
from scream_ros.compensation.features import Taps
from scream_ros.compensation.feedforward import Feedforward
from scream_ros.compensation.memory import Trail
from scream_ros.compensation.tuning import DEFAULT
from scream_ros.control.baseline import Baseline
from scream_ros.control.controller import Controller
from scream_ros.models.feedback import Feedback
from scream_ros.models.lqr import power_sum
from scream_ros.models.system import LinearSystem


class RepetitiveControl(Compensator):
    """One internal model for each period P: m_t = m_{t−P} + gain · (c_t − Σ m_{t−P}) / models.

    A period that is not whole is interpolated. The sum of the models is the forecast, and the
    optimal feedforward for it stands in for the usual inverse of the plant.
    """

    def __init__(self, feedback: Feedback, periods: Sequence[float], gain: float) -> None:
        super().__init__(feedback)
        self._taps = taps = Taps(feedback, DEFAULT)
        self._feedforward, self._gain = Feedforward(feedback, taps), gain / len(periods)
        self._models = []
        for period in np.divide(periods, feedback.system.dt):
            lag, part = divmod(period * math.ceil(taps.ahead / period), 1)
            lags, weights = np.array([lag, lag + 1], dtype=int), np.array([1 - part, part])
            self._models.append((Trail(lags[1], taps.channels), lags, weights))
        self._rows: list[Array] = []

    def propose(self, w: Array | None, x: Array, setpoint: Array) -> Array:
        v: Array = self._feedforward.v[len(self._rows)]
        self._rows.append(self._taps.L.dot(0 * x if w is None else w))
        if len(self._rows) == self._taps.stretch:
            expected = self._expected(len(self._rows))
            missed, self._rows = np.array(self._rows) - expected.sum(axis=0), []
            for (trail, *_), each in zip(self._models, expected, strict=True):
                trail.append(each + self._gain * missed)
            self._feedforward.plan(self._expected(self._taps.ahead).sum(axis=0))
        return v

    def _expected(self, count: int) -> Array:
        rows = [trail.delayed(lags, weights, 0, count) for trail, lags, weights in self._models]
        return np.reshape(rows, (len(rows), count, -1))


class CausalOptimum(Compensator):
    """The best causal v for a disturbance that follows w' = Φ w + white noise."""

    def __init__(self, feedback: Feedback, Phi: Array) -> None:
        super().__init__(feedback)
        value = feedback.P[:, : len(Phi)] @ Phi
        self._gain = feedback.preview() @ power_sum(feedback.closed.T, value, Phi)

    def propose(self, w: Array | None, x: Array, setpoint: Array) -> Array:
        return self._nothing if w is None else self._gain.dot(w)


INFORMED = {"repetitive": RepetitiveControl, "causal": CausalOptimum}


def informed(name: str, system: LinearSystem, told: dict[str, Any], **options: Any) -> Controller:
    """Return the peer called `name`. `told` is what it knows, and `options` are `Baseline`'s."""
    baseline = Baseline(system, **options)
    return Controller(baseline, INFORMED[name](baseline.feedback, **told))
