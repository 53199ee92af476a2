"""OGD, Ader, Scream and Lazy Scream, after Zhao, Yan, Wang and Zhou (JMLR 2023)."""

import math
from abc import ABC, abstractmethod
from dataclasses import replace
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike

from scream_ros.arrays import Array
from scream_ros.errors import ScreamError
from scream_ros.learning.descent import Descent
from scream_ros.learning.ensemble import Ensemble
from scream_ros.learning.hedge import Hedge
from scream_ros.learning.problem import Problem
from scream_ros.stateful import Stateful


class Learner(Stateful, ABC):
    """Each round, play `decision`, then `update` with the loss's gradient there."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem

    @property
    @abstractmethod
    def decision(self) -> Array:
        """This round's point of the domain. An update replaces it, and leaves this one as it is."""

    @property
    def weights(self) -> Array:
        """The weight of each step size, from the smallest."""
        return np.ones(1)

    def update(self, gradient: ArrayLike) -> None:
        """End the round. A gradient of the wrong size, or not finite, changes nothing."""
        checked, size = np.asarray(gradient, dtype=float), self.problem.domain.size
        if not (checked.shape == (size,) and checked.dot(checked) < math.inf):
            raise ScreamError(f"gradient: expected a flat list of {size} finite values")
        self._learn(checked)

    @abstractmethod
    def _learn(self, gradient: Array) -> None: ...


class OGD(Learner):
    """Gradient descent with Scream's smallest step, which suits a comparator that stands still."""

    state = ("_descent",)

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        self._descent = Descent(problem.domain, problem.steps[:1])

    @property
    def decision(self) -> Array:
        return self._descent.decisions[0]

    def _learn(self, gradient: Array) -> None:
        self._descent.update(gradient)


class Scream(Learner):
    """Descents with doubling steps, under a Hedge that charges each for its movement."""

    state: ClassVar[tuple[str, ...]] = ("_descent", "_ensemble")

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        self._descent = Descent(problem.domain, problem.steps)
        hedge = Hedge(problem.prior, problem.rate)
        self._ensemble = Ensemble(self._descent.decisions, hedge, problem.switching)

    @property
    def decision(self) -> Array:
        return self._ensemble.decision

    @property
    def weights(self) -> Array:
        return self._ensemble.hedge.weights

    def _learn(self, gradient: Array) -> None:
        losses = self._descent.decisions.dot(gradient)
        self._descent.update(gradient)
        self._ensemble.update(losses, self._descent.decisions)


class Ader(Scream):
    """Scream that takes moving to be free."""

    def __init__(self, problem: Problem) -> None:
        super().__init__(replace(problem, switching=0.0))


class LazyScream(Scream):
    """Scream on epochs of ⌈√λ⌉ rounds: it holds its decision, and sums the gradients."""

    state = (*Scream.state, "_summed", "_waited")

    def __init__(self, problem: Problem) -> None:
        self.epoch = max(1, math.ceil(math.sqrt(problem.switching)))
        epochs = math.ceil(problem.horizon / self.epoch)
        bound = self.epoch * problem.gradient_bound
        super().__init__(replace(problem, horizon=epochs, gradient_bound=bound))
        self._summed, self._waited = np.zeros(problem.domain.size), 0

    def _learn(self, gradient: Array) -> None:
        self._summed, self._waited = self._summed + gradient, self._waited + 1
        if self._waited == self.epoch:
            super()._learn(self._summed)
            self._summed, self._waited = np.zeros(gradient.size), 0
