"""Learners that fit the disturbance by least squares, and act on their forecast of it."""

from collections.abc import Sequence

import numpy as np
from scipy.linalg.lapack import dposv

from scream_ros.arrays import Array, paired
from scream_ros.control.feedback import Feedback
from scream_ros.control.policy import Taps
from scream_ros.control.tuning import Forecast
from scream_ros.stateful import Stateful

TINY = 1e-120
FADING = 12  # in each span, where the data say nothing else
CAUTION = 0.5  # of the fit's recent squared error is added to the ridge
SURPRISE = 1.5  # times the recent error


class Forecasters(Stateful):
    """Each fits c_t ≈ Θ φ_t over its own memory, and plays what the clairvoyant would play if
    the future followed that fit:

        M = −Σ⁻¹Bᵀ S,    S = Σ_k (Ãᵀ)^k P L⁺ Θ Φ^k,    Φ = shift + inject · Θ.

    The ridge pulls Θ towards "c fades away", and harder while the fit predicts badly. Each is
    solved about once in its memory, and at once when it is surprised.
    """

    state = ("decisions", "fits", "sums", "moments", "_errors", "_epochs")

    def __init__(self, feedback: Feedback, taps: Taps, settings: Sequence[Forecast]) -> None:
        count, p, r = len(settings), taps.size, taps.channels
        self.taps, self.settings = taps, settings
        epochs = np.array([each.memory for each in settings]) * taps.span / taps.steps
        self._keep = np.exp(-1 / epochs)[:, None, None]
        self._periods = [int(np.clip(each / 1.2, 1, 16)) for each in epochs]
        self._powers = [np.ascontiguousarray(feedback.closed.T)]
        for _ in range(taps.doublings - 1):
            self._powers.append(self._powers[-1].dot(self._powers[-1]))
        self._value = feedback.P[:, : feedback.system.states] @ taps.back
        self._preview = feedback.preview()
        self._prior = np.vstack([np.eye(p), (1 - FADING / taps.span) * np.eye(r, p)])
        self.moments = np.zeros((count, p + r, p))  # Σ [φ; c] φᵀ
        self.fits = np.zeros((count, r, p))
        self.sums = np.zeros((count, len(feedback.closed), p))
        self.decisions = np.zeros((count, feedback.system.inputs * p))
        self._errors = np.zeros(count)
        self._epochs = 0

    def update(self, history: Array, following: Array, moments: Array) -> None:
        """Take an epoch's φ as rows, the c that followed each, and their Σ [φ; c] φᵀ."""
        if not self.settings:
            return
        missed = self.fits @ history.T - following.T
        errors = paired(missed, missed) / len(history)
        surprised = (errors > SURPRISE * self._errors).tolist()
        self._errors += (errors - self._errors) * len(history) / self.taps.span
        self.moments *= self._keep
        self.moments += moments
        self._epochs += 1
        for i, period in enumerate(self._periods):
            if (
                (self._epochs + i) % period == 0
                or self._epochs < 16
                or (surprised[i] and period < 16)
            ):
                self._solve(i)

    def _solve(self, i: int) -> None:
        p, r, setting = self.taps.size, self.taps.channels, self.settings[i]
        q = min(setting.taps * r, p)  # the first filters of the chain do not depend on the rest
        power = sum(self.moments[i].diagonal()[:r].tolist()) + TINY
        moments = (
            self.moments[i] + (setting.ridge * power + CAUTION * self._errors[i]) * self._prior
        )
        _, solution, failed = dposv(moments[:q, :q], moments[p:, :q].T)
        fit = solution.T
        with np.errstate(all="ignore"):
            S = self._sum(fit, self.taps.shift[:q, :q] + self.taps.inject[:q].dot(fit))
            if not failed and np.vdot(S, S) < 1e100:
                self.fits[i, :, :q], self.sums[i, :, :q] = fit, S
                self.decisions[i] = self._preview.dot(self.sums[i]).ravel()

    def _sum(self, fit: Array, future: Array) -> Array:
        futures = [future]
        for _ in self._powers[1:]:
            futures.append(future := future.dot(future))
        # A fit to a transient may grow without end. The traces of Φ's last powers show by how
        # much, and Φ is scaled back to growing no more.
        growth = 1.0
        for k in range(len(futures))[-2:]:
            growth = max(growth, (abs(sum(futures[k].diagonal().tolist())) / 3) ** 0.5**k)
        S = self._value.dot(fit)
        for k, (left, right) in enumerate(zip(self._powers, futures, strict=True)):
            later = left.dot(S).dot(right)
            S += later if growth == 1 else later * growth ** -(2.0**k)
        return S
