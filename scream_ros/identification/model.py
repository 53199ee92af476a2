"""An identified plant: its matrices, its delay, and the equilibrium it was found about."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from scream_ros.arrays import Array
from scream_ros.identification.estimate import Estimate
from scream_ros.identification.segments import Segment, spread
from scream_ros.models.system import LinearSystem

BLOCKS = 10  # stretches of the log, whose scatter tells an offset from a gust
NEGLIGIBLE = 0.05  # of a signal's deviation in the log
EVIDENCE = 50.0  # the χ² that an offset must remove


@dataclass(frozen=True)
class Model:
    """x' - x0 = A (x - x0) + B (u - u0), where u was sent `delay` steps ago."""

    system: LinearSystem
    delay: float
    x0: Array
    u0: Array
    K: Array | None = None  # the gain to run it with; None for its own LQR gain
    estimated: tuple[
        tuple[int, int], ...
    ] = ()  # each position, and its velocity that has no sensor


def to_model(found: Estimate, segments: Sequence[Segment], dt: float) -> Model:
    """Put the estimate about its equilibrium, moving as little of the operating point as will do.

    The residual's mean is -(A - I) x0 - B u0, plus what the disturbance happened to average. The
    commands may explain it first, then one state at a time, each only beyond doubt.
    """
    system = LinearSystem(*found.matrices(), dt)
    n, m = system.states, system.inputs
    rows = np.vstack(found.rows(segments))
    means = np.array([part.mean(axis=0) for part in np.array_split(found.residual(rows), BLOCKS)])
    doubt = np.atleast_2d(np.cov(means.T)) / BLOCKS
    doubt += np.diag(0.01 * np.diag(doubt) + (0.001 * spread(rows[:, :n])) ** 2)
    whiten = np.linalg.inv(np.linalg.cholesky(doubt))
    reach = 10 * np.abs(rows[:, n : 2 * n + m]).mean(axis=0)  # a prior: not far beyond the log
    # A state whose effect is not certain, such as a cart's position, can neither cause an offset
    # nor explain one.
    slopes = system.A - np.eye(n)
    felt = (np.abs(slopes) > 5 * found.draws[:, :, :n].std(axis=0)).any(axis=0)
    effects = whiten @ np.hstack([slopes * felt, system.B]) * reach
    offset = whiten @ (means.mean(axis=0) + (slopes * ~felt) @ rows[:, n : 2 * n].mean(axis=0))

    def explain(moved: list[int]) -> tuple[float, list[int], Array]:
        point, part = np.zeros(n + m), effects[:, moved]
        point[moved] = np.linalg.solve(part.T @ part + np.eye(len(moved)), -part.T @ offset)
        return np.sum((offset + effects @ point) ** 2) + point @ point, moved, point * reach

    left, moved, point = explain([])
    while True:
        commands = [] if n in moved else [explain([*moved, *range(n, n + m)])]
        states = [explain([*moved, state]) for state in range(n) if state not in moved]
        options = [option for option in commands if option[0] < left - EVIDENCE * m] or [
            option for option in states if option[0] < left - EVIDENCE
        ]
        if not options:
            break
        left, moved, point = min(options, key=lambda option: option[0])
    point[np.abs(point) < NEGLIGIBLE * spread(rows[:, n : 2 * n + m])] = 0
    return Model(system, found.delay, point[:n], point[n:])
