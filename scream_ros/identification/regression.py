"""A log arranged as the regression x_{t+1} - x_t = Θ [x_t, u_{t-lag}, ...], free of units."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.signal import lfilter

from scream_ros.arrays import Array
from scream_ros.identification.segments import Segment, length, pieces, spread
from scream_ros.identification.whitening import POLES, settled_bank

ORDERS = (2, 4, 7, 11, len(POLES))
WARM_UP = len(POLES) + 1  # samples of each run that only settle the filters


class Regression:
    """Every choice of lags up to `reach` gets the same rows, so that their likelihoods compare."""

    def __init__(self, segments: Sequence[Segment], reach: int) -> None:
        self.reach = reach
        self.segments = list(pieces(segments, reach + WARM_UP + 1))
        self.samples = length(self.segments) - len(self.segments) * (reach + WARM_UP + 1)
        self.states, self.inputs = (part.shape[1] for part in segments[0])

    def unknowns(self, order: int) -> int:
        """How many numbers a bank of this order fits for each state, its starts included."""
        return order * (self.states + len(self.segments))

    @property
    def orders(self) -> list[int]:
        """The banks worth trying: those that leave ten samples for each unknown."""
        return [1] + [order for order in ORDERS if 10 * self.unknowns(order) <= self.samples]

    def rows(self, lags: Sequence[int], pole: float = 0.0) -> Iterator[Array]:
        """Each run as the columns [x_{t+1} - x_t, x_t, u_{t-lag} for each lag].

        With a `pole`, u is the command as an actuator with that first-order lag follows it.
        """
        start = self.reach
        for x, u in self.segments:
            if pole:
                u = u[0] + lfilter([1 - pole], [1, -pole], u - u[0], axis=0)
            commands = [u[start - lag : len(u) - 1 - lag] for lag in lags]
            yield np.hstack([np.diff(x[start:], axis=0), x[start:-1], *commands])

    def gram(self, lags: Sequence[int], order: int, pole: float = 0.0) -> tuple[Array, Array]:
        """The Gram matrix that `likelihood` takes, and what turns its Θ into the log's units."""
        return gram_of(list(self.rows(lags, pole)), self.states, order)


def gram_of(runs: Sequence[Array], outputs: int, order: int) -> tuple[Array, Array]:
    """`Regression.gram` for any runs of rows whose first columns are to be explained."""
    rows = np.vstack(runs)
    centre, scale = rows.mean(axis=0), spread(rows)
    shape = (order + 1, len(scale))
    gram = np.zeros((shape[0] * shape[1],) * 2)
    for run in runs:
        bank = settled_bank((run - centre) / scale, order)
        gram += bank.T @ bank
    samples = len(rows) - len(runs) * WARM_UP
    return gram.reshape(shape + shape) / samples, scale[:outputs, None] / scale[outputs:]


def plain_fit(gram: Array, states: int) -> Array:
    """Θ by ordinary least squares."""
    moments = gram[0, :, 0]
    theta = np.linalg.lstsq(moments[states:, states:], moments[states:, :states], 1e-12)[0]
    return np.array(theta.T, dtype=float)
