"""Finding an axis's response from a record of its normal work with a test signal added.

The method is the asymptotic one (Zhu, 1998). The frequency response of a high-order ARX model,
weighted by its own variance, is reduced to a delay and a few poles. That model must explain the
answer to the test signal alone.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.ndimage import uniform_filter1d

from scream_ros.arrays import Array
from scream_ros.trim.arx import AxisArx
from scream_ros.trim.reduction import reduced
from scream_ros.trim.response import ORDER, Response, frequencies

UNSEEN = 0.15  # of |G|: the model's error where the record is too noisy to show it
GAINS = (0.4, 1.6)  # the steady gains of an axis that can be said to follow its command
SIGNIFICANT = 5  # standard errors by which the answer to the test signal must stand out
VERDICTS = (
    "",
    "does not answer the test signal: friction or a stop holds it, or the amplitude is too small",
    "has no stable response that fits what was measured",
    "does not settle near its command: check its sign and its units",
    "answers the test signal otherwise than it answers the reference",
)
ACCEPTED, SILENT, UNSTABLE, OTHER_GAIN, INCONSISTENT = range(len(VERDICTS))


class Fit(NamedTuple):
    verdict: int  # an index of VERDICTS
    response: Response | None = None
    error: Array = np.zeros(0)  # a bound on |true G − response| at each of the `frequencies`
    significance: float = 0.0
    spread: float = 0.0  # the range of the disturbance d = y − G u
    roughness: float = 0.0  # its highest mean squared change in a step, over a tenth of a second


def fit_response(test: Array, u: Array, y: Array, valid: Array, dt: float, block: int = 1) -> Fit:
    """Fit one axis. The command `u` includes `test`, and each row is the mean of `block` steps.

    A row that is not `valid` does not follow the one before it.
    """
    return next(filter(None, fit_in_slices(test, u, y, valid, dt, block)))


def fit_in_slices(
    test: Array, u: Array, y: Array, valid: Array, dt: float, block: int
) -> Iterator[Fit | None]:
    """The same, about 2 ms of work at a time. It yields None until the fit is done."""
    changes = np.diff([test, u, y]) * valid[1:]
    if not (changes[0].any() and changes[2].any()):
        yield Fit(SILENT)
        return
    arx = AxisArx(changes[1], changes[2], valid[1:], dt * block, direct=block > 1)
    for _ in range(3):
        yield None
        arx.refit()
    omega = frequencies(dt)
    seen = omega * block <= math.pi
    measured, deviation = np.zeros(len(omega), dtype=complex), np.ones(len(omega))
    measured[seen], deviation[seen] = arx.response(omega[seen] * block)
    # Where the grid is finer than the record resolves, its points are not independent.
    crowding = np.maximum(math.tau / (len(y) * block) / np.gradient(omega), 1)
    candidates = []
    for order in range(1, ORDER + 1):
        yield None
        candidates += reduced(omega, measured, deviation * np.sqrt(crowding), dt, block, order)
    yield None
    ranked = (response for _, response in sorted(candidates, key=lambda each: each[0]))
    response = next((each for each in ranked if each.decay > omega[0]), None)
    if response is None:
        yield Fit(UNSTABLE)
        return
    modelled = response.at(omega)
    misfit = np.maximum(np.abs(measured - modelled) - deviation, 0)
    error = misfit + np.minimum(deviation, np.where(seen, UNSEEN, 1) * np.abs(modelled))
    yield _validated(response, error, arx, changes, dt, block)


def _validated(
    response: Response, error: Array, arx: AxisArx, changes: Array, dt: float, block: int
) -> Fit:
    """`changes` are those of the test signal, the command and the measurement."""
    expected, followed = _through(response, block, changes[0], changes[1] - changes[0])
    gain, significance = arx.regress(changes[2], expected, followed)
    if not significance > SIGNIFICANT:
        return Fit(SILENT)
    if 0 < response.gain <= GAINS[0]:
        return Fit(SILENT)
    if not GAINS[0] < response.gain < GAINS[1]:
        return Fit(OTHER_GAIN)
    if not abs(gain - 1) < 0.5:
        return Fit(INCONSISTENT)
    moves = changes[2] - expected - followed * response.reference_scale
    moves *= np.arange(len(moves)) > min(response.settling / block, len(moves) / 4)
    roughness = uniform_filter1d((moves / block) ** 2, max(round(0.1 / dt / block), 1)).max()
    return Fit(ACCEPTED, response, error, significance, np.ptp(moves.cumsum()), roughness)


def _through(response: Response, block: int, *signals: Array) -> Array:
    """Return G's answer to each signal, from rest."""
    size = 2 ** math.ceil(math.log2(2 * len(signals[0])))
    spectra = np.fft.rfft(signals, size) * response.at(math.tau * np.fft.rfftfreq(size) / block)
    return np.fft.irfft(spectra)[:, : len(signals[0])]
