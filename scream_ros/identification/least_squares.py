"""Plain least squares: no delay, and no model of the disturbance. It is biased in closed loop."""

from collections.abc import Sequence

import numpy as np

from scream_ros.arrays import Array
from scream_ros.identification.estimate import DRAWS, Estimate
from scream_ros.identification.regression import Regression
from scream_ros.identification.segments import Segment, spread

BLOCKS = 10


def least_squares(segments: Sequence[Segment]) -> Estimate:
    """Its draws refit blocks of the log with random weights, as the residual is not white."""
    regression = Regression(segments, 0)
    n, rows = regression.states, np.vstack(list(regression.rows((0,))))
    scale = spread(rows)
    blocks = np.array_split((rows - rows.mean(axis=0)) / scale, BLOCKS)
    grams = np.array([block.T @ block for block in blocks])

    def fit(weights: Array) -> Array:
        gram = np.tensordot(weights, grams, 1)
        theta: Array = np.linalg.lstsq(gram[n:, n:], gram[n:, :n], rcond=1e-12)[0].T
        return theta * scale[:n, None] / scale[n:]

    draws = [fit(weights) for weights in np.random.default_rng(0).exponential(size=(DRAWS, BLOCKS))]
    return Estimate(fit(np.ones(BLOCKS)), (0,), 0.0, 4, np.array(draws))
