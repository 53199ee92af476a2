"""An identified plant: its matrices, its delay, and the equilibrium it was found about."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from scream_ros.arrays import Array
from scream_ros.control.system import LinearSystem
from scream_ros.identification.estimator import Estimate
from scream_ros.identification.regression import Regression
from scream_ros.identification.segments import Segment, spread

BLOCKS = 6  # an offset must show in each of this many stretches of the log, or it is a gust


@dataclass(frozen=True)
class Model:
    """x' - x0 = A (x - x0) + B (u - u0), where u was sent `delay` steps ago."""

    system: LinearSystem
    delay: float
    x0: Array
    u0: Array
    K: Array | None = None  # the gain to run it with; None for its own LQR gain


def to_model(found: Estimate, segments: Sequence[Segment], dt: float) -> Model:
    """Put the estimate about the equilibrium nearest to x = 0."""
    system = LinearSystem(*found.matrices(), dt)
    n = system.states
    rows = np.vstack(list(Regression(segments, max(found.lags)).rows(found.lags)))
    scale = spread(rows)
    means = np.array([part.mean(axis=0) for part in np.array_split(found.residual(rows), BLOCKS)])
    offset = means.mean(axis=0)
    doubt = 6 * means.std(axis=0, ddof=1) / np.sqrt(BLOCKS) + 0.01 * scale[:n]
    if not (np.abs(offset) > doubt).any():
        return Model(system, found.delay, np.zeros(n), np.zeros(system.inputs))
    # Moving the command is cheap: the state moves only where no command can hold it at zero.
    freedom = np.concatenate([scale[n : 2 * n], 100 * scale[2 * n : 2 * n + system.inputs]])
    balance = np.hstack([system.A - np.eye(n), system.B]) * freedom / scale[:n, None]
    point = freedom * np.linalg.lstsq(balance, -offset / scale[:n], rcond=1e-9)[0]
    return Model(system, found.delay, point[:n], point[n:])
