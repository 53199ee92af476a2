"""Whether a model has too few states.

A mode that the state leaves out passes for a disturbance, and the model of the disturbance
predicts it well. It gives itself away only in that the commands drive it. So the residual is
fitted once more, with the commands among its causes:

    e_t = Σ_j D_j F_j e_t + Σ_j G_j F_j u_t + H x_t + ε_t

If G is beyond chance, this is a plant of higher order that the log prefers to the model. If it is
not, the scatter of G still shows which such plants the log cannot rule out.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from scream_ros.arrays import Array
from scream_ros.identification.estimate import Estimate
from scream_ros.identification.likelihood import FLOOR
from scream_ros.identification.regression import Regression, gram_of
from scream_ros.identification.segments import Segment, spread
from scream_ros.identification.whitening import POLES
from scream_ros.models.filter_bank import bank_equations
from scream_ros.models.loop import Loop

ORDER = 11
DRAWS = 20
# Past commands also recall a disturbance that changes its ways, which a long log makes significant.
MOST_EVIDENCE = 3000  # samples
EXACT = 1e-3  # of a state's change in a step: a smaller residual is rounding, and shows nothing


@dataclass(frozen=True)
class HigherOrder:
    """e_t = slopes · [F_j (e, u, x) for j ≤ order], where u is the command of `lag` steps ago."""

    slopes: Array
    lag: int
    order: int
    better: bool  # than the model, beyond chance
    draws: Array  # other slopes that the data leave possible

    def extend(self, loop: Loop, slopes: Array | None = None) -> Loop:
        """The model's loop, with this residual or one of the draws acting on it."""
        slopes = self.slopes if slopes is None else slopes
        n, size = len(slopes), len(loop.step)
        m = loop.step.shape[1] - size
        pick = np.eye(size + self.order * (2 * n + m) + m)
        own, filters = np.vstack([pick[:size], pick[-m:]]), pick[size:-m]
        known = np.vstack([loop.sent[m * self.lag :][:m] @ own, pick[:n]])
        residual = slopes[:, n:] @ np.vstack([known, filters])
        F, G = _bank(self.order, 2 * n + m)
        step = np.vstack([loop.step @ own, F @ filters + G @ np.vstack([residual, known])])
        step[:n] += residual
        return Loop(step, loop.sent @ own)


@lru_cache(4)
def _bank(order: int, signals: int) -> tuple[Array, Array]:
    """F and G of φ' = F φ + G s, for so many signals s."""
    shift, inject = bank_equations(POLES[:order])
    F, G = (np.kron(part, np.eye(signals)).astype(float) for part in (shift, inject[:, None]))
    return F, G


def higher_order(
    found: Estimate, segments: Sequence[Segment], exact: Sequence[int], rates: Sequence[int]
) -> HigherOrder:
    """Fit that plant.

    The residuals of the states `exact` follow from the others'. Friction on `rates` is set aside.
    """
    regression = Regression(segments, max(found.lags))
    n, m = regression.states, regression.inputs
    order = max(
        each
        for each in regression.orders
        if each <= max(ORDER, found.order)
        and (each == 1 or 10 * each * (n + m) <= regression.samples)
    )
    runs = [
        np.hstack([found.residual(rows), sent[:, -m:], x, np.sign(x[:, rates])])
        for rows, sent in zip(found.rows(segments), regression.rows(found.lags[:1]), strict=True)
        for x in [rows[:, n : 2 * n]]
    ]
    gram, scale = gram_of(runs, 0, order)[0], spread(np.vstack(runs))
    index = np.arange(gram.shape[0] * gram.shape[1]).reshape(gram.shape[:2])
    floor = np.full(index.shape, FLOOR)
    floor[:, :n] += (EXACT * spread(np.vstack(found.rows(segments))[:, :n]) / scale[:n]) ** 2
    gram = gram.reshape(index.size, -1) + np.diag(floor.ravel())
    free = np.setdiff1d(range(n), exact)
    own = np.concatenate([index[1:, free].flat, index[0, n + m :], index[1:4, 2 * n + m :].flat])
    added = index[:, n : n + m].ravel()

    def fit(causes: NDArray[np.intp]) -> tuple[Array, float]:
        slopes = np.zeros((n, index.size))
        slopes[:, causes] = np.linalg.solve(gram[np.ix_(causes, causes)], gram[causes, :n]).T
        left = (gram[:n, :n] - slopes @ gram[:, :n])[np.ix_(free, free)]
        return slopes, float(np.linalg.slogdet(left)[1])

    causes = np.append(own, added)
    (_, before), (slopes, after) = fit(own), fit(causes)
    spare, freedom = regression.samples - len(causes), len(free) * len(added)
    chi_squared = (before - after) * min(spare, MOST_EVIDENCE)
    better = bool(chi_squared > 1.5 * freedom + 5 * np.sqrt(2 * freedom))
    # The slopes' covariance is the residual's ⊗ the causes' inverse, over the samples.
    rows = _root(gram[:n, :n] - slopes @ gram[:, :n])
    columns = _root(np.linalg.inv(gram[np.ix_(causes, causes)]) / max(spare, 1))
    noise = np.random.default_rng(0).standard_normal((DRAWS, n, len(causes)))
    stack = np.repeat(slopes[None], 1 + DRAWS, axis=0)
    stack[1:, :, causes] += rows @ noise @ columns.T
    stack = stack.reshape(len(stack), n, order + 1, -1) * scale[:n, None, None] / scale
    stack = stack[..., : 2 * n + m].reshape(len(stack), n, -1)
    return HigherOrder(stack[0], found.lags[0], order, better, stack[1:])


def _root(covariance: Array) -> Array:
    variances, axes = np.linalg.eigh(covariance)
    return np.asarray(axes * np.sqrt(np.maximum(variances, 0)))


def innovation_loss(
    found: Estimate, segments: Sequence[Segment], states: Sequence[int], unit: float = 1.0
) -> float:
    """½ log det of the covariance of these states' innovations, each multiplied by `unit`."""
    runs = [unit * found.residual(rows)[:, states] for rows in found.rows(segments)]
    gram = gram_of(runs, 0, ORDER)[0].reshape((ORDER + 1) * len(states), -1)
    precision = np.linalg.inv(gram + FLOOR * np.eye(len(gram)))[: len(states), : len(states)]
    return float(np.log(spread(np.vstack(runs))).sum() - np.linalg.slogdet(precision)[1] / 2)
