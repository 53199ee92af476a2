"""Finding an axis's response from a record of its normal work with a test signal added.

The method is the asymptotic one (Zhu, 1998). A high-order ARX model needs no search, and takes
in whatever disturbs the axis. Its frequency response, weighted by its own variance, is then
reduced to a delay and a few poles. That model must explain the answer to the test signal alone.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import uniform_filter1d
from scipy.signal import lfilter

from scream_ros.arrays import TINY, Array
from scream_ros.trim.response import LONGEST_DELAY, ORDER, Response, frequencies

PRECISION = 0.03  # of |G|: no frequency counts as known better than this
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
    arx = _Arx(changes[1], changes[2], valid[1:], dt * block, direct=block > 1)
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
        candidates += _reduced(omega, measured, deviation * np.sqrt(crowding), dt, block, order)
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
    response: Response, error: Array, arx: "_Arx", changes: Array, dt: float, block: int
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


class _Arx:
    """y = A(z) y + B(z) u + white noise, with A and B sums of recent samples and of slow filters.

    Stretches that fit far worse than most, as when a servo saturates, count for less.
    """

    def __init__(self, u: Array, y: Array, valid: Array, dt: float, direct: bool) -> None:
        self._poles = np.exp(-1 / np.geomspace(3, max(2 / dt, 10), 6))
        self._u_lags = np.arange(1 - direct, math.ceil(LONGEST_DELAY / dt) + 3)
        self._y_lags = np.arange(1, min(len(self._u_lags), 10) + 1)
        # The last rows stand for what the filters would have held of the time before the record.
        self._transients = self._poles[:, None] ** np.arange(len(y))
        filtered = self._filtered(y, self._y_lags), self._filtered(u, self._u_lags)
        self._X, self._y, self._dt = np.vstack((*filtered, self._transients)), y, dt
        self._usable = uniform_filter1d(1.0 - valid, 8, origin=3, mode="constant", cval=1) < 0.01
        self._following: Array = self._usable * 1.0

    def refit(self) -> None:
        """Solve the weighted least squares, and weigh the rows anew for the next round."""
        X, y, usable, self._weights = self._X, self._y, self._usable, self._following
        moments = (X * self._weights) @ X.T
        ridge = np.diag(1e-12 * moments.diagonal() + TINY)
        self._inverse = np.linalg.inv(moments + ridge)
        self._theta = np.linalg.solve(moments + ridge, X @ (self._weights * y))
        squares = (y - self._theta @ X) ** 2 * usable
        self._variance = squares @ self._weights / max(usable.sum() - len(X), 1) + TINY
        local = uniform_filter1d(squares, max(round(0.2 / self._dt), 5))
        usual = np.quantile(local, 0.75) + TINY
        self._following = usable * usual / np.maximum(local, usual)

    def response(self, omega: Array) -> tuple[Array, Array]:
        """Return G = B / (1 − A) at each frequency, and its standard deviation."""
        of_y, of_u = self._bases(omega, self._y_lags), self._bases(omega, self._u_lags)
        denominator = 1 - self._theta[: len(of_y)] @ of_y
        used = len(of_y) + len(of_u)
        G = self._theta[len(of_y) : used] @ of_u / denominator
        slope = np.vstack((of_y * G, of_u)) / denominator
        variance = self._variance * np.abs(
            (slope.conj() * (self._inverse[:used, :used] @ slope)).sum(axis=0)
        )
        return G, np.sqrt(variance)

    def regress(self, y: Array, expected: Array, followed: Array) -> tuple[float, float]:
        """Regress y on G · test and G · r, whitened. Return the first slope and its t statistic.

        G · r comes with two of its differences, so that a small error in G does not pass for noise.
        """
        A = self._theta[: len(self._y_lags) + len(self._poles)]
        y, expected, followed = (
            each - A @ self._filtered(each, self._y_lags) for each in (y, expected, followed)
        )
        root = np.sqrt(self._weights)[:, None]
        changes = [np.diff(followed, n, prepend=[0] * n) for n in range(3)]
        others = root * np.column_stack([*changes, *self._transients])
        pair = root * np.column_stack([y, expected])
        y, expected = (pair - others @ np.linalg.lstsq(others, pair, rcond=None)[0]).T
        power = expected @ expected + TINY
        slope = float(y @ expected / power)
        return slope, slope * math.sqrt(power / (np.mean((y - slope * expected) ** 2) + TINY))

    def _filtered(self, signal: Array, lags: NDArray[np.intp]) -> Array:
        """Return the signal at each lag, and then a chain of all-pass filters of the last."""
        rows = np.zeros((len(lags) + len(self._poles), len(signal)))
        for row, lag in zip(rows, lags):
            row[lag:] = signal[: len(signal) - lag]
        passed = rows[len(lags) - 1]
        for row, pole in zip(rows[len(lags) :], self._poles):
            row[:] = lfilter([0, math.sqrt(1 - pole**2)], [1, -pole], passed)
            passed = lfilter([-pole, 1], [1, -pole], passed)
        return rows

    def _bases(self, omega: Array, lags: NDArray[np.intp]) -> Array:
        """Return the frequency responses of those filters."""
        back = np.exp(-1j * omega)
        rows = list(back ** lags[:, None])
        passed = rows[-1]
        for pole in self._poles:
            rows.append(math.sqrt(1 - pole**2) * back / (1 - pole * back) * passed)
            passed = (back - pole) / (1 - pole * back) * passed
        return np.array(rows)


def _reduced(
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
