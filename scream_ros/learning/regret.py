"""Playing a sequence of losses, and judging the decisions against a comparator's."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike

from scream_ros.arrays import Array, matrix, numbers
from scream_ros.errors import ScreamError
from scream_ros.learning.algorithms import Learner


class Loss(Protocol):
    """One round's convex loss of the last m + 1 decisions, oldest first. m may be zero."""

    def __call__(self, *decisions: Array) -> float: ...

    def gradient(self, decision: Array) -> Array:
        """Return the gradient of the unary loss w → f(w, …, w)."""


def play(learner: Learner, losses: Sequence[Loss]) -> Array:
    """Run a round for each loss, and return the decisions as rows."""
    decisions = np.empty((len(losses), learner.problem.domain.size))
    for t, loss in enumerate(losses):
        decisions[t] = learner.decision
        learner.update(loss.gradient(learner.decision))
    return decisions


def path_length(points: ArrayLike) -> float:
    """Return Σ ‖v_t − v_{t−1}‖ along the first axis. Matrices have the Frobenius norm."""
    moves = np.diff(np.atleast_1d(numbers("points", points)), axis=0)
    return float(np.sqrt((moves * moves).sum(axis=tuple(range(1, moves.ndim)))).sum())


def dynamic_regret(
    losses: Sequence[Loss],
    decisions: ArrayLike,
    comparators: ArrayLike,
    *,
    switching: float = 0.0,
    memory: int = 0,
) -> float:
    """Return Σ f_t(w_{t−m}, …, w_t) + λ Σ ‖w_t − w_{t−1}‖ − Σ f_t(v_{t−m}, …, v_t).

    The comparators v move for free. Before the first round, each sequence stood at its start.
    """
    if not (memory >= 0 and switching >= 0):
        raise ScreamError(f"memory, switching: must not be negative, got {memory}, {switching}")
    played = matrix("decisions", decisions, (len(losses), None))
    rival = matrix("comparators", comparators, (len(losses), played.shape[1]))

    def total(points: Array) -> float:
        padded = np.pad(points, ((memory, 0), (0, 0)), mode="edge")
        return sum(loss(*padded[t : t + memory + 1]) for t, loss in enumerate(losses))

    return float(total(played) + switching * path_length(played) - total(rival))
