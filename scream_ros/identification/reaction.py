"""Whether the commands react to the plant in a way that no gain on the state accounts for.

If u = −K x + r, with a signal r of its own, then r is independent of every earlier innovation ε of
the state. Feedback from a joint that was never recorded is not, since that joint also moves the
logged ones. So slow filters of ε serve as instruments, in Hansen's test of

    E[(1 − A(z)) (u + K x)_t · F_j ε_t] = 0,

where 1 − A whitens r. Being slow, they are nearly blind to a controller's own filters and delays.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import chdtrc

from scream_ros.arrays import TINY, Array
from scream_ros.identification.bridging import interpolated
from scream_ros.identification.laws import Law
from scream_ros.identification.order import MOST_EVIDENCE
from scream_ros.identification.segments import Segment, spread
from scream_ros.models.arx import SLOW_FILTERS, Arx
from scream_ros.models.filter_bank import bank_outputs

STATE_LAGS, SIGNAL_LAGS = 4, 12
FILTERS, SLOWEST = 4, 0.5  # how many, and the longest time constant in seconds
CHANCE = 1e-3  # of failing the test, for a gain that is right


class Reaction:
    """The instruments of one log, which may have NaN for lost samples."""

    def __init__(self, segments: Sequence[Segment], dt: float) -> None:
        x, u = (np.vstack(parts) for parts in zip(*segments, strict=True))
        valid = np.isfinite(x.sum(axis=1) + u.sum(axis=1))
        valid[np.cumsum([len(run) for run, _ in segments])[:-1]] = False
        x, u = (interpolated(each) - np.nanmean(each, axis=0) for each in (x, u))
        self._x, self._u, self._valid, self._dt = x.T, u.T, valid, dt
        outputs = Arx((u / spread(u)).T, (x / spread(x)).T, valid, dt, (STATE_LAGS, STATE_LAGS))
        innovations = _basis(outputs.refit(), 1e-3)  # a differenced velocity has none of its own
        poles = np.exp(-1 / np.geomspace(1.5, max(SLOWEST / dt, 20), FILTERS))
        self._instruments = bank_outputs(poles, innovations).reshape(-1, len(valid))
        regressors = (STATE_LAGS + SLOW_FILTERS) * (x.shape[1] + u.shape[1])
        samples = outputs.usable.sum()
        self._evidence = min(MOST_EVIDENCE / samples, 1) if samples > 5 * regressors else 0

    def follows(self, law: Law) -> bool:
        """Whether this very law accounts for the commands' reaction to the plant."""
        rests = self._u + law.K @ self._x - law.memory @ np.roll(self._u, 1, axis=1)
        return self._independent(rests, self._x[:0])

    def follows_some_gain(self, near: Law) -> bool:
        """Whether any gain does, on the last two states: a controller may act a step late."""
        free = np.vstack([self._x, np.diff(self._x, prepend=self._x[:, :1])])
        return self._independent(self._u + near.steady_gain @ self._x, free)

    def _independent(self, rests: Array, free: Array) -> bool:
        """Hansen's test of each rest, less whichever sum of the `free` signals suits it best."""
        statistic, freedom = 0.0, 0
        for rest in rests if self._evidence else ():
            signal = Arx(free[:0], rest[None], self._valid, self._dt, (SIGNAL_LAGS, 0))
            news = signal.refit()[0]
            Z = _basis(signal.unexplained(self._instruments))
            variances = news**2 + 1e-9 * news.var() + TINY  # White's, as steps are rare and large
            whiten = np.linalg.solve(np.linalg.cholesky((Z * variances) @ Z.T), Z)
            moments, absorbed = whiten @ news, _basis(signal.whitened(free) @ whiten.T)
            statistic += moments @ moments - np.sum((absorbed @ moments) ** 2)
            freedom += len(moments) - len(absorbed)
        return not (freedom and chdtrc(freedom, statistic * self._evidence) < CHANCE)


def _basis(rows: Array, least: float = 1e-5) -> Array:
    """Orthonormal rows that span these, whatever their units, less the directions below `least`."""
    rows = rows / (np.linalg.norm(rows, axis=1, keepdims=True) + TINY)
    powers, axes = np.linalg.eigh(rows @ rows.T)
    kept = powers > least**2
    return np.asarray((axes[:, kept] / np.sqrt(powers[kept])).T @ rows)
