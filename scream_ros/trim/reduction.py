"""Reducing a measured frequency response to a delay and a few poles."""

import math

import numpy as np

from scream_ros.arrays import Array
from scream_ros.trim.response import LONGEST_DELAY, ORDER, Response

PRECISION = 0.03  # of |G|: no frequency counts as known better than this


def reduced(
    omega: Array, G: Array, deviation: Array, dt: float, block: int, order: int
) -> list[tuple[float, Response]]:
    """Return the best few models with so many poles, each after its χ² plus a price for those.

    One more measurement says that a servo's steady gain is near 1, unless the data say otherwise.
    """
    weights = np.append(1 / 0.05**2, 1 / (deviation**2 + (PRECISION * np.abs(G)) ** 2))
    omega, G = np.append(omega[0] / 10, omega), np.append(1, G)
    delays = np.arange(0, math.ceil(LONGEST_DELAY / dt) + 1, block)
    scale = math.exp(np.average(np.log(omega[1:]), weights=(weights * np.abs(G) ** 2)[1:]))
    s = (np.exp(1j * omega) - 1) / scale
    numerators, denominators, misfits = _rational(
        s, G * np.exp(1j * delays[:, None] * omega), weights, order
    )
    candidates, powers = [], scale ** np.arange(order, -1, -1)
    for index in np.argsort(misfits)[:4]:
        b, a = np.append(numerators[index], 0) * powers, np.append(denominators[index], 1) * powers
        for _ in range(order, ORDER):  # a pole and a zero at z = 0 fill the order up
            b, a = np.convolve(b, [1, 1]), np.convolve(a, [1, 1])
        if np.isfinite([b, a]).all() and b[0]:
            price = misfits[index] * 1.15**order + 12 * order
            candidates.append((price, Response(b, a, int(delays[index]))))
    return candidates


def _rational(s: Array, G: Array, weights: Array, order: int) -> tuple[Array, Array, Array]:
    """Fit b(s) / a(s) to each row of G. Return b, a without its leading 1, and the χ².

    Sanathanan and Koerner's iteration solves b − G a ≈ 0, weighted by 1 / |the last a|². Its
    later rounds take the last fit as the instrument, which makes them stationary for the χ².
    """
    powers = s ** np.arange(order + 1)[:, None]
    low = np.broadcast_to(powers[:order], (len(G), order, len(s)))
    X = np.concatenate((low, -G[:, None] * powers), axis=1)
    instruments, denominator = X[:, :-1], (s + 1)[None] ** order
    for round_ in range(8):
        weighted = instruments.conj() * (weights / np.abs(denominator) ** 2)[:, None]
        moments = (weighted @ X.swapaxes(1, 2)).real
        square = moments[..., :-1] * (1 + 1e-12 * np.eye(2 * order))
        theta = np.linalg.solve(square, -moments[..., -1:])[..., 0]
        b, a = theta[:, :order], theta[:, order:]
        denominator = a @ powers[:order] + powers[order]
        fitted = b @ powers[:order] / denominator
        if round_ >= 3:
            instruments = np.concatenate((low, -fitted[:, None] * low), axis=1)
    return b, a, np.abs(fitted - G) ** 2 @ weights
