"""How well an estimate predicts data that it was not fitted to."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import chdtri

from scream_ros.arrays import Array
from scream_ros.identification.estimate import Estimate
from scream_ros.identification.regression import WARM_UP, Regression
from scream_ros.identification.segments import Segment, spread
from scream_ros.identification.whitening import filter_bank, settled_bank


@dataclass(frozen=True)
class Prediction:
    """The change of state over `steps` steps, from each sample on; all of shape (samples, n)."""

    steps: int
    start: Array  # the state that each prediction starts from
    measured: Array
    modelled: Array  # from that state and the commands alone
    forecast: Array  # with the disturbance carried forward from its past as well

    def fit(self, predicted: Array) -> Array:
        """By state: 1 is exact, 0 is no better than saying that nothing will change.

        It is NaN for a state at rest.
        """
        size = np.linalg.norm(self.measured, axis=0)
        missed = np.linalg.norm(self.measured - predicted, axis=0)
        fit: Array = 1 - missed / np.where(size > 1e-3 * missed, size, np.nan)
        return fit

    def typical_error(self) -> Array:
        """By state; a median, so that one kick does not count against the model."""
        error: Array = np.median(np.abs(self.measured - self.forecast), axis=0)
        return error


def predict(
    found: Estimate, fitted: Sequence[Segment], held: Sequence[Segment], steps: int
) -> tuple[Prediction, Prediction]:
    """Predict both parts of a log. The offset and the forecast come from `fitted` alone."""
    runs = [
        [rows for rows in found.rows(part) if len(rows) > WARM_UP + steps]
        for part in (fitted, held)
    ]
    offset = np.vstack([found.residual(rows) for rows in runs[0]]).mean(axis=0)
    parts = [
        [
            np.vstack(each)
            for each in zip(*(_ahead(found, rows, offset, steps) for rows in part), strict=True)
        ]
        for part in runs
    ]
    *_, error, past = parts[0]
    scale = spread(past)
    weights = np.linalg.lstsq(past / scale, error, rcond=1e-5)[0] / scale[:, None]
    on_fitted, on_held = (
        Prediction(steps, start, change, change - error, change - error + past @ weights)
        for start, change, error, past in parts
    )
    return on_fitted, on_held


def _ahead(found: Estimate, rows: Array, offset: Array, steps: int) -> list[Array]:
    """From each sample: the state, its change, the error in that, and the residual's past."""
    A, _ = found.matrices()
    n, count = len(A), len(rows) - steps + 1
    residual = found.residual(rows) - offset
    change, error = np.zeros((2, count, n))
    for step in range(steps):
        change += rows[step : step + count, :n]
        error = error @ A.T + residual[step : step + count]
    past = filter_bank(residual, min(found.order, 7))[:count, 1:].reshape(count, -1)
    return [part[WARM_UP:] for part in (rows[:count, n : 2 * n], change, error, past)]


def unexplained_response(found: Estimate, held: Sequence[Segment]) -> float:
    """The part of the residual that the commands cause, as a share of their modelled effect.

    It is zero for a right model, whatever the disturbance, as only what is beyond chance counts.
    A wrong gain or delay shows here, and so does a lag or a mode that the state leaves out.
    """
    regression = Regression(held, max(found.lags))
    n, m, order = regression.states, regression.inputs, min(7, regression.orders[-1])
    runs = found.rows(held)
    sent = [rows[:, 2 * n :] for rows in regression.rows((found.lags[0], 0))]
    scale, units = spread(np.vstack(runs)[:, :n]), spread(np.vstack(sent))
    bank = np.vstack(
        [
            settled_bank(np.hstack([found.residual(rows) / scale, commands / units]), order)
            for rows, commands in zip(runs, sent, strict=True)
        ]
    ).reshape(-1, order + 1, n + 2 * m)
    residual, past = bank[:, 0, :n], bank[:, 1:, :n].reshape(len(bank), -1)
    commands = np.hstack([bank[:, :, n : n + m].reshape(len(bank), -1), bank[:, 0, n + m :]])
    before, after = (
        np.sum((residual - causes @ np.linalg.lstsq(causes, residual, rcond=1e-6)[0]) ** 2, axis=0)
        for causes in (past, np.hstack([past, commands]))
    )
    spare = max(regression.samples - past.shape[1] - commands.shape[1], 1)
    beyond_chance = np.maximum(before - after * (1 + chdtri(commands.shape[1], 1e-4) / spare), 0)
    effect = np.var(np.vstack(runs)[:, 2 * n :] @ found.theta[:, n:].T / scale, axis=0).sum()
    return float(np.sqrt(beyond_chance.sum() / max(effect * len(bank), 1e-300)))


def describe_fit(fit: float) -> str:
    """One of `Prediction.fit`'s figures, in words where a number would say nothing."""
    return "at rest" if np.isnan(fit) else f"{fit:.0%}" if fit > -1 else "none"
