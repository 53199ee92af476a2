"""Finding a rate limit or a size limit that the controller was not told of."""

import numpy as np

from scream_ros.arrays import Array
from scream_ros.models.feedback import Feedback
from scream_ros.models.limits import Limits, rate_limited
from scream_ros.safety.headroom import RECOVERY
from scream_ros.stateful import Stateful

WINDOW = 40  # steps that a test looks back over
LAGS = 4  # of the linear explanation
CANDIDATES = 0.75 ** np.arange(1, 11)  # limits, as shares of the window's peak
LIFETIME = 25  # horizons, for each time that a limit is found, in which it widens by a factor of e
CERTAIN = 2  # times that a limit must be found before the feedback itself may heed it
EXPLAINED = 0.72  # of what the linear explanation leaves must a limit account for
CONCLUSIVE = 0.98  # and with this much, once is enough


class HiddenLimits(Stateful):
    """Compares each input's command u with the force f that acted there.

    f is the measured effort, or else u plus the part of w that acts like this input. A wrong gain,
    a lag, a delay, the disturbance and sensor noise are all linear, and so are fitted by

        Δf_t = Σ a_k Δf_{t−k} + Σ b_k Δu_{t−k} + residual.

    A limit is found if its shortfall, Δ(limited u − u), explains EXPLAINED of that residual, with
    a coefficient near 1. The test runs while the command sets a record of size or slew. A limit
    widens again, the more slowly the more often it was found, so that a false one soon goes.

    Attributes:
        found: Each input's largest size, then its largest change in a step; 0 where none is known.
    """

    state = ("found", "_lifetimes", "_log", "_filled", "_records", "_due")

    def __init__(self, feedback: Feedback, limits: Limits) -> None:
        B, (n, m) = feedback.system.B, feedback.system.B.shape
        weighed = B.T @ feedback.P[:n, :n]
        self._to_input = np.linalg.solve(weighed @ B + 1e-9 * feedback.Sigma, weighed)
        self._declared = limits
        self.found, self._records = np.zeros((2, 2, m))
        self._lifetimes = np.full((2, m), 1.0)
        self._log = np.zeros((2 * WINDOW, 2 * m + n))  # rows of [u, effort, w]
        self._filled = self._due = 0
        self._lagged = np.arange(LAGS, WINDOW - 1)[:, None] - np.arange(LAGS + 1)

    @property
    def limits(self) -> tuple[Array, Array, Array]:
        """The lowest and highest command and its largest change, whether declared or found."""
        size, change = np.where(self.found > 0, self.found, np.inf)
        told = self._declared
        return (
            np.maximum(told.lower, -size),
            np.minimum(told.upper, size),
            np.minimum(told.change, change),
        )

    @property
    def any_rate(self) -> bool:
        return any(self.found[1].tolist())

    @property
    def certain_rates(self) -> Array:
        """Each input's largest change, where that was found CERTAIN times; else infinite."""
        certain = (self._lifetimes[1] > CERTAIN * LIFETIME) & (self.found[1] > 0)
        return np.where(certain, self.found[1], np.inf)

    def note(self, u: Array, effort: Array | None, w: Array) -> None:
        """Take the command that acted in a step, the effort if it was measured, and w."""
        if self._filled == len(self._log):
            self._log[:WINDOW], self._filled = self._log[WINDOW:], WINDOW
        parts = (u, u, w) if effort is None else (u, effort, 0 * w)
        np.concatenate(parts, out=self._log[self._filled])
        self._filled += 1

    def adopt(self, found: Array) -> None:
        self.found, self._records = found, np.maximum(self._records, found)
        self._lifetimes = np.where(found > 0, LIFETIME, self._lifetimes)

    def restart(self) -> None:
        self._filled = 0

    def update(self, steps: int, horizons: float) -> list[int]:
        """Test after so many more steps. Return the inputs whose limit has just been met."""
        self.found *= 1 + horizons / self._lifetimes
        self.found[self.found > self._records / CANDIDATES[-1]] = 0  # it no longer matters
        self._records *= 1 - horizons / RECOVERY
        if self._filled < WINDOW / 2:
            return []
        window, m = self._log[max(self._filled - WINDOW, 0) : self._filled], self.found.shape[1]
        u = window[:, :m]
        peaks = np.array([np.abs(u).max(axis=0), np.abs(u[1:] - u[:-1]).max(axis=0)])
        passed = (peaks > self.found) & (self.found > 0)
        self._due = WINDOW if (passed | (peaks > self._records)).any() else self._due - steps
        if self._due <= 0:
            return []
        self._records = np.maximum(self._records, peaks)
        force = window[:, m : 2 * m] + window[:, 2 * m :].dot(self._to_input.T)
        bounds = peaks[:, :, None] * CANDIDATES
        scores = self._scores(u, force, bounds).reshape(m, -1)
        # A short window leaves fewer degrees of freedom, and needs a better fit to mean as much.
        spare = (WINDOW - 3 * LAGS - 3) / (len(u) - 3 * LAGS - 3)
        met = np.flatnonzero(1 - scores.max(axis=1) < (1 - EXPLAINED) ** spare).tolist()
        for j in met:
            kind, which = divmod(int(scores[j].argmax()), len(CANDIDATES))
            new, old = bounds[kind, j, which], self.found[kind, j]
            if not window[:, 2 * m :].any():  # a measured effort shows the limit itself
                new = np.abs(np.diff(force[:, j], n=kind)).max() or new
            weight = LIFETIME / (self._lifetimes[kind, j] + LIFETIME) if old else 1.0
            self.found[kind, j] = new**weight * old ** (1 - weight)
            times = CERTAIN if scores[j].max() > CONCLUSIVE else 1
            self._lifetimes[kind, j] = min(self._lifetimes[kind, j] + times * LIFETIME, RECOVERY)
        return met

    def _scores(self, u: Array, force: Array, bounds: Array) -> Array:
        """Return the share of each input's residual that each size and rate limit explains."""
        size, change = bounds
        slewed = np.empty((len(u), *change.shape))
        last = slewed[0] = u[0, :, None]
        for t, wanted in enumerate(u[1:, :, None], 1):
            last = slewed[t] = rate_limited(wanted, last, change)
        limited = np.concatenate((np.clip(u[:, :, None], -size, size), slewed), axis=2)
        shortfall = np.diff(limited - u[:, :, None], axis=0)[LAGS:].swapaxes(0, 1)
        rows = self._lagged[: len(u) - 1 - LAGS]
        df, du = np.diff(force, axis=0).T[:, rows], np.diff(u, axis=0).T[:, rows]
        linear = np.concatenate((df[:, :, 1:], du), axis=2)
        basis = np.array([np.linalg.qr(each)[0] for each in linear])  # NumPy 1.21 takes no stack
        both = np.concatenate((df[:, :, :1], shortfall), axis=2)
        both -= basis @ (basis.swapaxes(1, 2) @ both)
        powers = (both * both).sum(axis=1)
        products = (both[:, :, :1] * both[:, :, 1:]).sum(axis=1)
        floor = 1e-9 * (du[:, :, 0] ** 2).sum(axis=1, keepdims=True) + 1e-150
        coefficient = products / (powers[:, 1:] + floor)
        share = coefficient * products / (powers[:, :1] + floor)
        # One odd step, such as a start or an outlier, is no evidence: it must rest on several.
        spread = 2 * (both[:, :, 1:] ** 2).max(axis=1) < powers[:, 1:]
        return np.where(spread & (coefficient > 1 / 3) & (coefficient < 3), share, 0.0)
