"""The disturbance's own model: a bank of filters whose outputs forecast the next residual.

A residual e_t = x_{t+1} - A x_t - B u_t holds the disturbance and the sensor noise of two
samples, so it is predictable from its past. Plain lags would need hundreds of taps to span both
a fast sensor and a slow gust. The orthonormal (Takenaka-Malmquist) filters here span them with
a few, and any leading part of the bank is a usable bank.
"""

from functools import lru_cache

import numpy as np
from scipy.signal import lfilter

from scream_ros.arrays import Array

POLES = (0.0, 0.0, 0.5, 0.75, 0.0, 0.9, 0.5, 0.75, 0.95, 0.0, 0.9, 0.98, 0.5, 0.75, 0.95, 0.99)


def filter_bank(signal: Array, order: int) -> Array:
    """Map (T, c) to (T, order + 1, c): the signal, then `order` filters of its strict past."""
    bank, rows = np.empty((order + 1, *signal.T.shape)), np.ascontiguousarray(signal.T)
    bank[0] = rows
    for index, pole in enumerate(POLES[:order], start=1):
        # f = √(1 − p²) z⁻¹ g, and the all-pass part hands on (z⁻¹ − p) g, for g = s / (1 − p z⁻¹).
        inner = lfilter([1.0], [1.0, -pole], rows) if pole else rows
        bank[index, :, :1], bank[index, :, 1:] = 0, inner[:, :-1]
        rows = bank[index] - pole * inner
        bank[index] *= np.sqrt(1 - pole**2)
    return bank.transpose(2, 0, 1)


def bank_equations(order: int) -> tuple[Array, Array]:
    """F and G of f' = F f + G s, where f holds the bank's filters of the signal s."""
    pulse = filter_bank(np.eye(5000, 1), order)[:, :, 0]
    both: Array = pulse[1:, 1:].T @ pulse[:-1]  # least squares, as the responses are orthonormal
    return both[:, 1:], both[:, :1]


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
