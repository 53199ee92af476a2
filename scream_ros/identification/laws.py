"""The feedback in a log: how much of a command follows from the states, and by which gain."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from scream_ros.arrays import Array
from scream_ros.identification.likelihood import FLOOR, VAGUE, maximise
from scream_ros.identification.regression import WARM_UP, gram_of, plain_fit
from scream_ros.identification.segments import Segment, pieces, spread
from scream_ros.models.lqr import spectral_radius

Rows = NDArray[np.intp]
ORDER = 11  # of the filters that predict the test signal from its own past
LONGEST_MEMORY = 0.98  # a law with more is an integrator, or the fit took a smooth signal for one
ADEQUATE = 0.05  # nats per sample and input that a free predictor may gain on a law
QUIET = 0.4  # the share of the samples, at least, in which a stepwise signal stands still
EXACT = 0.01  # of the commands' change there
ROUNDS = 20


def weights(target: Array, causes: Array) -> Array:
    """The slopes of the affine function of `causes` that is nearest to `target`."""
    centred = causes - causes.mean(axis=0), target - target.mean(axis=0)
    slopes: Array = np.linalg.lstsq(*centred, rcond=1e-10)[0]
    return slopes


def left(target: Array, causes: Array) -> Array:
    """What that function leaves of `target`."""
    rest: Array = target - causes @ weights(target, causes)
    return rest - rest.mean(axis=0)


def history(values: Array, now: Rows, lags: range) -> Array:
    return np.column_stack([values[now - lag] for lag in lags])


def beyond(command: Array, causes: Array) -> Array:
    """What no linear law of `causes` explains, even through a limiter, a relay or a quantiser.

    A logged command only bounds what the law asked for: to half a step of the actuator, and at
    its extremes from one side alone. This is the distance to those bounds, least in squares.
    """
    levels = np.unique(command)
    half = np.diff(levels).min() / 2 if len(levels) >= 5 else 0.0
    low = np.where(command == levels[0], -np.inf, command - half)
    high = np.where(command == levels[-1], np.inf, command + half)
    causes = np.column_stack([causes, np.ones(len(command))])

    def distance(asked: Array) -> Array:
        return np.clip(asked, low, high) - asked

    asked = command - left(command, causes)
    rest = distance(asked)
    for _ in range(40):  # Newton's method: only the rows outside their bounds have curvature
        outside = causes[rest != 0]
        curvature = outside.T @ outside + 1e-9 * np.eye(causes.shape[1])
        step = causes @ np.linalg.solve(curvature, causes.T @ rest)
        lengths = 0.5 ** np.arange(12)
        losses = [np.sum(distance(asked + length * step) ** 2) for length in lengths]
        if not min(losses) < 0.995 * (rest @ rest):
            break
        asked = asked + lengths[np.argmin(losses)] * step
        rest = distance(asked)
    return rest


@dataclass(frozen=True)
class Law:
    """u_t = −K x_t + memory · u_{t−1} + r_t, where the test signal r follows only its own past."""

    K: Array
    memory: Array
    adequate: bool = True  # whether the states tell nothing more about r

    @property
    def gain(self) -> Array:
        """On the state and then the last command."""
        return np.hstack([self.K, -self.memory])

    @property
    def steady_gain(self) -> Array:
        """The gain without memory that agrees with this law at low frequencies."""
        return np.linalg.pinv(np.eye(len(self.K)) - self.memory) @ self.K


def exact_law(segments: Sequence[Segment]) -> Law | None:
    """The law that holds exactly between the steps of a stepwise signal, if there is one.

    There, Δu_t = −K Δx_t + memory · Δu_{t−1}. The steps are outliers, which reweighted least
    squares sets aside.
    """
    n, m = (part.shape[1] for part in segments[0])
    rows = np.vstack([np.diff(np.hstack([u[1:], x[1:], u[:-1]]), axis=0) for x, u in segments])
    scale = spread(rows)
    rows = (rows / scale)[np.abs(rows / scale).max(axis=1) > 1e-6]  # at rest, any law holds
    if len(rows) < 10 * (n + m):
        return None
    commands, causes = np.hsplit(rows, [m])
    tolerances = EXACT * np.quantile(np.abs(commands), QUIET, axis=0) + 1e-9
    slopes = np.zeros((m, n + m))
    for own, command, tolerance in zip(slopes, commands.T, tolerances, strict=True):
        missed = np.ones(len(rows))
        for _ in range(ROUNDS):
            # A step is among the causes of the row after it, which it would bend to itself.
            worst = np.maximum(missed, np.roll(missed, 1))
            roots = 1 / np.hypot(worst, np.quantile(missed, QUIET) + 1e-12)
            own[:] = np.linalg.lstsq(causes * roots[:, None], command * roots, rcond=1e-10)[0]
            missed = np.abs(command - causes @ own)
        if not np.quantile(missed, QUIET) < tolerance:
            return None
    slopes *= scale[:m, None] / scale[m:] * (np.abs(slopes) > 1e-6)
    return Law(-slopes[:, :n], slopes[:, n:])


def logged_law(segments: Sequence[Segment]) -> Law:
    """Fit the law by maximum likelihood, without memory unless the log shows one."""
    runs = [np.hstack([u[1:], x[1:], u[:-1]]) for x, u in pieces(segments, 2 * WARM_UP)]
    (n, m), samples = (part.shape[1] for part in segments[0]), sum(map(len, runs))
    whole, units = gram_of(runs, m, ORDER)
    laws = []
    for width in (n, n + m):
        gram = whole[:, : m + width, :, : m + width]
        free, leading = _free_predictor(gram, m)
        vague = np.full(m * width, VAGUE / samples)
        peaks = [maximise(gram, start, vague) for start in (plain_fit(gram, m), leading)]
        peak = min(peaks, key=lambda point: point.loss)
        theta = np.pad(peak.theta, ((0, 0), (0, n + m - width))) * units
        adequate = peak.loss - free < m * (ADEQUATE + ORDER * width / samples)
        adequate &= spectral_radius(theta[:, n:]) < LONGEST_MEMORY
        laws.append(
            (peak.loss + 8 * m * width / samples, Law(-theta[:, :n], theta[:, n:], adequate))
        )
    return min(laws, key=lambda law: law[0])[1]


def _free_predictor(gram: Array, m: int) -> tuple[float, Array]:
    """The loss of the best linear predictor of the commands, and its slopes on the present."""
    flat = gram.reshape(gram.shape[0] * gram.shape[1], -1)
    flat = flat + FLOOR * np.eye(len(flat))
    slopes = np.asarray(np.linalg.solve(flat[m:, m:], flat[m:, :m]).T, dtype=float)
    loss = np.linalg.slogdet(flat[:m, :m] - slopes @ flat[m:, :m])[1] / 2
    return float(loss), slopes[:, : gram.shape[1] - m]
