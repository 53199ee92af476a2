"""Projected online gradient descent, for several step sizes at once."""

import numpy as np

from scream_ros.arrays import Array
from scream_ros.learning.domains import Domain
from scream_ros.stateful import Stateful


class Descent(Stateful):
    """One learner for each step size: w_i ← Π(w_i − η_i g). `decisions` has a row for each."""

    state = ("decisions",)

    def __init__(self, domain: Domain, steps: Array) -> None:
        self.domain = domain
        self.steps = steps[:, None]
        self.decisions = domain.project(np.zeros((steps.size, domain.size)))

    def update(self, gradient: Array) -> None:
        """Step along one shared gradient, or along a row for each learner."""
        self.decisions = self.domain.project(self.decisions - self.steps * gradient)
