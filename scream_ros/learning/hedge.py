"""Exponential weights over a few learners."""

import numpy as np

from scream_ros.arrays import Array
from scream_ros.stateful import Stateful


class Hedge(Stateful):
    """p_i ∝ p_i exp(−rate · loss_i), after which `share` of the weight returns to the prior.

    Raising `rate` follows the best learner sooner, and noise too. Raising `share` lets a learner
    that did badly for a long time come back sooner. Each column of a matrix is a Hedge of its own.
    """

    state = ("weights", "_scores")

    def __init__(self, prior: Array, rate: float, share: float = 0.0) -> None:
        self.prior = prior / prior.sum(axis=0)
        self.rate, self.share = rate, share
        self.weights = self.prior.copy()
        self._scores = np.log(self.prior)  # logarithms, so that no weight underflows for good

    def start_from(self, weights: Array) -> None:
        self.weights = np.maximum(weights, np.finfo(float).tiny)
        self._scores = np.log(self.weights)

    def update(self, losses: Array) -> None:
        scores = self._scores - self.rate * losses
        self._scores = scores - np.logaddexp.reduce(scores)
        self.weights = np.exp(self._scores)
        if self.share:
            self.weights += self.share * (self.prior - self.weights)
            self._scores = np.log(self.weights)
