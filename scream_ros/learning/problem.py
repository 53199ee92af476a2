"""The constants of an online learning problem, and the paper's tuning for them."""

import math
from dataclasses import dataclass

import numpy as np

from scream_ros.arrays import Array
from scream_ros.errors import ScreamError
from scream_ros.learning.domains import Domain


@dataclass(frozen=True)
class Problem:
    """What is known before the first round.

    Attributes:
        domain: Where decisions lie. D is its diameter.
        horizon: The number of rounds T. Raising it adds smaller steps and slows Hedge.
        gradient_bound: G, the largest norm of a gradient. Raising it slows all learning.
        switching: λ, the price of moving a unit of distance. Raising it calms the decisions.
    """

    domain: Domain
    horizon: int
    gradient_bound: float
    switching: float = 0.0

    def __post_init__(self) -> None:
        if not 1 <= self.horizon < math.inf:
            raise ScreamError(f"horizon: expected at least 1 round, got {self.horizon}")
        if not 0 < self.gradient_bound < math.inf:
            raise ScreamError(f"gradient_bound: must be positive, got {self.gradient_bound}")
        if not 0 <= self.switching < math.inf:
            raise ScreamError(f"switching: must be finite and not negative, got {self.switching}")

    @classmethod
    def with_memory(
        cls, domain: Domain, horizon: int, gradient_bound: float, memory: int, lipschitz: float
    ) -> "Problem":
        """Reduce a loss of the last `memory` + 1 decisions to one with switching cost λ = m²L.

        L is `lipschitz`, a bound on its slope in each argument. The learner is then given
        gradients of the unary loss f(w, …, w), and `gradient_bound` is for those.
        """
        if not (memory >= 0 and lipschitz >= 0):
            raise ScreamError(f"memory, lipschitz: must not be negative, got {memory}, {lipschitz}")
        return cls(domain, horizon, gradient_bound, memory**2 * lipschitz)

    @property
    def learners(self) -> int:
        """N = ⌈½ log₂(1 + T)⌉ + 1."""
        return math.ceil(math.log2(1 + self.horizon) / 2) + 1

    @property
    def steps(self) -> Array:
        """η_i = 2^(i−1) √(D² / ((λG + G²) T))."""
        G = self.gradient_bound
        smallest = self.domain.diameter / math.sqrt((self.switching + G) * G * self.horizon)
        return smallest * 2.0 ** np.arange(self.learners)

    @property
    def prior(self) -> Array:
        """p_i = (N + 1) / (N i (i + 1))."""
        i = np.arange(1.0, self.learners + 1)
        return (self.learners + 1) / (self.learners * i * (i + 1))

    @property
    def rate(self) -> float:
        """ε = √(2 / ((2λ + G)(λ + G) D² T))."""
        spread = (2 * self.switching + self.gradient_bound) * (self.switching + self.gradient_bound)
        return math.sqrt(2 / (spread * self.horizon)) / self.domain.diameter
