"""Learners that fit the disturbance by least squares, and act on their forecast of it."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from scipy.linalg.lapack import dposv

from scream_ros.arrays import TINY, Array, paired
from scream_ros.compensation.features import Taps
from scream_ros.compensation.tuning import Forecast
from scream_ros.learned import Learned, entry
from scream_ros.models.feedback import Feedback
from scream_ros.models.lqr import doubled_sum, squares
from scream_ros.stateful import Stateful

FADING = 4  # in each horizon, where the data say nothing else
CAUTION = 0.4  # of the fit's recent squared error is added to the ridge
NEW = 10  # ridges of each new c are taken as unpredictable when looking back


class Forecasters(Stateful):
    """Each fits c_t ≈ Θ φ_t over its own memory, and plays what the clairvoyant would play if
    the future followed that fit:

        M = −Σ⁻¹Bᵀ S,    S = Σ_k (Ãᵀ)^k P L⁺ Θ Φ^k,    Φ = shift + inject · Θ.

    Ã, P and Σ are the LQR's. On top of another gain K, M gains (K − K_LQR) Π, where Πφ is the
    state that the LQR's loop would have under the predictable part of the disturbance.

    The ridge pulls Θ towards "c fades away", and harder while the fit predicts badly. Each is
    solved every 2 to 16 periods: the shorter its memory, the more often.
    """

    state = (
        "decisions", "fits", "sums", "moments", "_errors", "_periods", "_due", "_disturb", "_value",
    )  # fmt: skip

    def __init__(self, feedback: Feedback, taps: Taps, settings: Sequence[Forecast]) -> None:
        count, p, r = len(settings), taps.size, taps.channels
        self.taps, self.settings = taps, settings
        periods = np.array([each.memory for each in settings]) * taps.horizon / taps.steps
        self._keep = np.exp(-1 / periods)[:, None, None]
        self._intervals = [int(np.clip(3 * each.memory, 2, 16)) for each in settings]
        self.best = best = feedback.optimal()
        self._excess = None if best is feedback else feedback.gain - best.gain
        self._powers = list(squares(np.ascontiguousarray(best.closed.T), taps.doublings))
        self._disturb = np.eye(len(best.closed), best.system.states) @ taps.back
        self._value, self._preview = best.P @ self._disturb, best.preview()
        self._prior = np.vstack([np.eye(p), (1 - FADING / taps.horizon) * np.eye(r, p)])
        self.moments = np.zeros((count, p + r, p))  # Σ [φ; c] φᵀ
        self.fits = np.zeros((count, r, p))
        self.sums = np.zeros((count, len(feedback.closed), p))
        self.decisions = np.zeros((count, feedback.system.inputs * p))
        self._errors = np.zeros(count)
        self._periods, self._due = 0, np.zeros(count, dtype=bool)

    def update(self, history: Array, following: Array, moments: Array) -> None:
        """Take a period's φ as rows, the c that followed each, and their Σ [φ; c] φᵀ."""
        if not self.settings:
            return
        missed = self.fits @ history.T - following.T
        errors = paired(missed, missed) / len(history)
        self._errors += (errors - self._errors) * len(history) / self.taps.horizon
        self.moments *= self._keep
        self.moments += moments
        self._periods += 1
        for i, interval in enumerate(self._intervals):
            if (self._periods + i) % interval == 0 or self._periods < 16:
                self._due[i] = True

    def solve_next(self, among: int | None = None) -> bool:
        """Solve the first one that is due, `among` the first so many. Say whether more are due."""
        due = self._due.tolist()
        if True in due[:among]:
            i = due.index(True)
            self._due[i] = due[i] = False
            self._solve(i)
        return True in due

    def learned(self) -> Learned:
        return {"moments": self.moments.copy(), "forecast_errors": self._errors.copy()}

    def adopt(self, learned: Mapping[str, Any]) -> None:
        self.moments = entry(learned, "moments", self.moments.shape)
        self._errors = entry(learned, "forecast_errors", self._errors.shape)
        for i in range(len(self.settings)):
            self._solve(i)

    def _solve(self, i: int) -> None:
        p, r, setting = self.taps.size, self.taps.channels, self.settings[i]
        q = min(setting.taps * r, p)  # the first filters of the chain do not depend on the rest
        power = sum(self.moments[i].diagonal()[:r].tolist()) + TINY
        ridge = setting.ridge * power + CAUTION * self._errors[i]
        moments = self.moments[i] + ridge * self._prior
        _, solution, failed = dposv(moments[:q, :q], moments[p:, :q].T)
        fit = solution.T
        with np.errstate(all="ignore"):
            future = self.taps.shift[:q, :q] + self.taps.inject[:q].dot(fit)
            futures = _bounded_squares(future, len(self._powers))
            S = doubled_sum(self._powers, self._value.dot(fit), futures)
            M = self._preview.dot(S)
            if self._excess is not None:
                M += self._excess.dot(self._state(M, fit, future, moments[:q, :q], ridge))
            if not failed and np.vdot(S, S) + np.vdot(M, M) < 1e100:
                self.fits[i, :, :q], self.sums[i, :, :q] = fit, S
                self.decisions[i].reshape(-1, p)[:, :q] = M

    def _state(self, M: Array, fit: Array, future: Array, C: Array, ridge: float) -> Array:
        """Return Π = Σ_k Ã^k (B M + L⁺ Θ) Ψ^(k+1), where Ψφ is the best guess of the φ before."""
        inject, lagged = self.taps.inject[: len(C)], future.dot(C)
        past = dposv(lagged.dot(future.T) + NEW * ridge * inject.dot(inject.T), lagged)[1].T
        push = (self.best.B.dot(M) + self._disturb.dot(fit)).dot(past)
        pasts = _bounded_squares(past, len(self._powers))
        return doubled_sum([each.T for each in self._powers], push, pasts)


def _bounded_squares(matrix: Array, count: int) -> list[Array]:
    """Scale Φ back if it grows, as a fit to a transient may: its powers' traces show how fast."""
    powers = list(squares(matrix, count))
    growth = max(
        (abs(sum(powers[k].diagonal().tolist())) / 3) ** 0.5**k for k in range(len(powers))[-2:]
    )
    return [each * growth ** -(2.0**k) for k, each in enumerate(powers)] if growth > 1 else powers
