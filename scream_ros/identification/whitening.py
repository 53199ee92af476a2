"""The disturbance's own model: a bank of filters whose outputs forecast the next residual.

A residual e_t = x_{t+1} - A x_t - B u_t holds the disturbance and the sensor noise of two
samples, so it is predictable from its past. Plain lags would need hundreds of taps to span both
a fast sensor and a slow gust. The orthonormal (Takenaka-Malmquist) filters here span them with
a few, and any leading part of the bank is a usable bank.
"""

import numpy as np
from scipy.signal import lfilter

from scream_ros.arrays import Array

POLES = (0.0, 0.0, 0.5, 0.75, 0.0, 0.9, 0.5, 0.75, 0.95, 0.0, 0.9, 0.98, 0.5, 0.75, 0.95, 0.99)


def filter_bank(signal: Array, order: int) -> Array:
    """Map (T, c) to (T, order + 1, c): the signal, then `order` filters of its strict past."""
    bank = np.empty((len(signal), order + 1, signal.shape[1]))
    bank[:, 0] = signal
    for index, pole in enumerate(POLES[:order], start=1):
        bank[:, index] = lfilter([0.0, np.sqrt(1 - pole**2)], [1.0, -pole], signal, axis=0)
        signal = lfilter([-pole, 1.0], [1.0, -pole], signal, axis=0)
    return bank


def settled_bank(signal: Array, order: int) -> Array:
    """The bank, flattened, less all that a constant or the filters' unknown start could explain.

    A run begins in the middle of a disturbance. Filters started from rest would mispredict it
    for seconds, and the fit would bend A to make up for that.
    """
    pulse = np.eye(len(signal) + 1, 1)
    nuisance = filter_bank(pulse, order)[1:, :, 0]
    nuisance[:, 0] = 1
    basis = np.linalg.qr(nuisance)[0]
    bank = filter_bank(signal, order).reshape(len(signal), -1)
    bank -= basis @ (basis.T @ bank)
    return bank
