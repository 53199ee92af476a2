"""The disturbance's own model: a bank of filters whose outputs forecast the next residual.

A residual e_t = x_{t+1} - A x_t - B u_t holds the disturbance and the sensor noise of two
samples, so it is predictable from its past.
"""

from functools import lru_cache

import numpy as np

from scream_ros.arrays import Array
from scream_ros.models.filter_bank import bank_outputs

POLES = np.array([0, 0, 0.5, 0.75, 0, 0.9, 0.5, 0.75, 0.95, 0, 0.9, 0.98, 0.5, 0.75, 0.95, 0.99])


def filter_bank(signal: Array, order: int) -> Array:
    """Map (T, c) to (T, order + 1, c): the signal, then `order` filters of its strict past."""
    return bank_outputs(POLES[:order], signal.T).transpose(2, 0, 1)


def settled_bank(signal: Array, order: int) -> Array:
    """The bank, flattened, less all that a constant or the filters' unknown start could explain.

    A run begins in the middle of a disturbance. Filters started from rest would mispredict it
    for seconds, and the fit would bend A to make up for that.
    """
    basis = _starts(len(signal), order)
    bank = filter_bank(signal, order).reshape(len(signal), -1)
    bank -= basis @ (basis.T @ bank)
    return bank


@lru_cache(16)
def _starts(samples: int, order: int) -> Array:
    """An orthonormal basis of a constant and of the filters' free responses."""
    nuisance = filter_bank(np.eye(samples + 1, 1), order)[1:, :, 0]
    nuisance[:, 0] = 1
    return np.asarray(np.linalg.qr(nuisance)[0], dtype=float)
