"""Orthonormal (Takenaka-Malmquist) filters of a signal's past, in three equivalent forms.

Plain lags would need hundreds of taps to span both a fast sensor and a slow gust. These span them
with a few. Each section, with the pole p, takes what the one before it hands on:

    φ = √(1 − p²) z⁻¹ / (1 − p z⁻¹) · s,    and hands on the all-pass  (z⁻¹ − p) / (1 − p z⁻¹) · s.

White s gives white φ, and any leading part of a bank is a bank. Poles at zero are plain delays, and
equal poles give Laguerre filters.
"""

import math

import numpy as np
from scipy.signal import lfilter

from scream_ros.arrays import Array


def bank_equations(poles: Array) -> tuple[Array, Array]:
    """Return F and g of φ' = F φ + g s."""
    F, g = np.diag(poles), np.zeros(poles.size)
    passed, direct = np.zeros(poles.size), 1.0  # a section's input is passed · φ + direct · s
    for i, pole in enumerate(poles):
        gain = np.sqrt(1 - pole**2)
        F[i] += gain * passed
        g[i] = gain * direct
        passed, direct = -pole * passed, -pole * direct
        passed[i] += gain
    return F, g


def bank_outputs(poles: Array, signal: Array) -> Array:
    """Return the signal and then each filter of it, along a new first axis. Time runs last."""
    bank, passed = np.zeros((len(poles) + 1, *signal.shape)), np.ascontiguousarray(signal)
    bank[0] = passed
    for row, pole in zip(bank[1:], poles.tolist()):
        inner = lfilter([1.0], [1.0, -pole], passed) if pole else passed
        row[..., 1:] = inner[..., :-1]
        passed = row - pole * inner if pole else row
        row *= math.sqrt(1 - pole**2)
    return bank


def bank_spectra(poles: Array, omega: Array) -> Array:
    """Return the frequency responses of those outputs, with a row for each."""
    back, p = np.exp(-1j * omega), poles[:, None]
    passed = np.cumprod(np.vstack([np.ones_like(back), (back - p) / (1 - p * back)]), axis=0)
    return np.vstack([passed[0], np.sqrt(1 - p**2) * back / (1 - p * back) * passed[:-1]])
