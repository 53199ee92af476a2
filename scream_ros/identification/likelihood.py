"""Maximum likelihood for a regression whose residual is correlated over time.

With e_t = y_t - Θ z_t and the filters F_j of `whitening`, the innovation is
ε_t = e_t + Σ_j D_j F_j e_t, and Θ and D minimise log det cov(ε). D has a closed form for each Θ,
so only Θ is searched (variable projection). Everything comes from one Gram matrix, so an
iteration's cost does not depend on the length of the log.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import solve_triangular

from scream_ros.arrays import Array

# A white residual of this variance is assumed on top of the real one (y has unit variance).
# Without it, a state that follows its equation exactly would get an infinite weight.
FLOOR = 1e-8
VAGUE = 0.01  # the precision of a prior that only keeps undetermined entries finite
TOLERANCE = 1e-6  # nats per sample
SPARSITY = 2.0  # 1 is the plain evidence rule; raising it zeroes more entries
PRICE = 2.5  # nats that an entry must earn, between two fits


@dataclass(frozen=True)
class Point:
    """The likelihood around one Θ, per sample. `gradient` and `information` index Θ.ravel()."""

    theta: Array
    loss: float
    gradient: Array
    information: Array


def evaluate(gram: Array, theta: Array) -> Point:
    """`gram[j, a, l, b]` is the mean of (F_j r)_a (F_l r)_b for the rows r = [y, z]."""
    n, width = theta.shape
    taps = len(gram)
    residual = np.hstack([np.eye(n), -theta])
    cross = (gram @ residual.T)[:, :, ::-1]  # oldest filter first, e_t itself last
    covariance = (residual @ cross.reshape(taps, n + width, -1))[::-1].reshape(taps * n, -1)
    factor = np.linalg.cholesky(covariance + FLOOR * np.eye(taps * n))
    inverse = solve_triangular(factor, np.eye(taps * n), lower=True, check_finite=False)
    whiten = inverse[-n:].reshape(n, taps, n)[:, ::-1]  # cov(ε)^-½ D_j

    explained = cross[:, n:].reshape(taps * width, -1) @ inverse.T
    gradient = -np.einsum("kji,jak->ia", whiten, explained[:, -n:].reshape(taps, width, n))
    past = explained[:, :-n]
    novel = gram[:, n:, :, n:] - (past @ past.T).reshape(taps, width, taps, width)
    weights = np.tensordot(whiten, whiten, (0, 0))
    information = np.tensordot(weights, novel, ((0, 2), (0, 2))).transpose(0, 2, 1, 3)
    loss = float(np.log(np.diag(factor)[-n:]).sum())
    return Point(theta, loss, gradient.ravel(), information.reshape(theta.size, -1))


def maximise(gram: Array, theta: Array, penalty: Array, iterations: int = 60) -> Point:
    """Levenberg-Marquardt from `theta` on loss + ½ Σ penalty θ², a Gaussian prior about zero."""

    def objective(point: Point) -> float:
        return point.loss + float(penalty @ point.theta.ravel() ** 2) / 2

    point = evaluate(gram, theta)
    damping = 1e-9
    for _ in range(iterations):
        curvature = point.information + np.diag(penalty)
        slope = point.gradient + penalty * point.theta.ravel()
        step = np.linalg.solve(curvature + np.diag(damping * np.diag(curvature)), -slope)
        if not abs(step @ slope) > TOLERANCE:
            break
        try:
            trial = evaluate(gram, point.theta + step.reshape(theta.shape))
        except np.linalg.LinAlgError:  # so wild a step that rounding swamps the floor
            trial = point
        if objective(trial) < objective(point):
            point, damping = trial, max(damping / 10, 1e-12)
        else:
            damping *= 30
    return point


def shrink(gram: Array, point: Point, samples: int) -> tuple[Point, float]:
    """Pull to zero the entries that the data cannot tell from zero; return a score as well.

    Most entries of a robot's A - I are zero, and a strong disturbance leaves them free to absorb
    it. Each entry gets a prior of its own width, found from the data by MacKay's evidence
    iteration, so an entry that is clearly there is left alone. A lower score is better.
    """
    penalty = np.full(point.theta.size, 1 / samples)
    for _ in range(8):
        pull = point.information @ point.theta.ravel() - point.gradient
        for _ in range(10 if point.theta.size < 500 else 2):
            covariance = np.linalg.inv(point.information + np.diag(penalty))
            determined = np.clip(1 - penalty * np.diag(covariance), 1e-9, 1)
            penalty = SPARSITY * determined / samples / ((covariance @ pull) ** 2 + 1e-30)
            penalty = np.minimum(penalty, 1e14)
        point = maximise(gram, point.theta, penalty, iterations=5)
    return point, point.loss * samples + PRICE * float(determined.sum())
