"""Strong stability of a closed loop, and the paper's tuning that follows from it."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from scream_ros.arrays import Array, matrix
from scream_ros.errors import ScreamError
from scream_ros.learning import OperatorNormBalls, Problem
from scream_ros.models.costs import QuadraticCost
from scream_ros.models.lqr import power_sum, spectral_radius
from scream_ros.models.system import LinearSystem

MAX_TAPS = 100
MAX_ROLLOUT = 500


def strong_stability(system: LinearSystem, K: ArrayLike) -> tuple[float, float]:
    """Return (κ, γ) with A − BK = S L S⁻¹, ‖L‖ ≤ 1 − γ, and ‖K‖, ‖S‖, ‖S⁻¹‖ ≤ κ.

    For any r above the spectral radius, S⁻² ∝ Σ (Ãᵀ/r)^k (Ã/r)^k gives ‖L‖ < r. Unlike
    eigenvectors, this also serves repeated poles. Of a few r, the one with the least κ²/γ is
    taken, since that bounds Σ ‖Ã^k‖.
    """
    gain = matrix("K", K, (system.inputs, system.states))
    closed = system.A - system.B @ gain
    radius = spectral_radius(closed)
    if not radius < 1:
        raise ScreamError(f"K: does not stabilise the model: a pole has magnitude {radius:.6g}")
    pairs = []
    for gamma in (1 - radius) * np.array([0.99, 0.9, 0.7, 0.5, 0.3]):
        scaled = closed / (1 - gamma)
        skew = np.linalg.cond(power_sum(scaled.T, np.eye(system.states), scaled)) ** 0.25
        pairs.append((float(max(skew, np.linalg.norm(gain, 2))), float(gamma)))
    return min(pairs, key=lambda pair: pair[0] ** 2 / pair[1])


@dataclass(frozen=True)
class PaperTuning:
    """The paper's tuning. What is left as None follows from worst-case bounds.

    Attributes:
        horizon: The number of steps T.
        disturbance_bound: W, the largest ‖w‖. Raising it slows learning.
        taps: H, the past disturbances that the policy sees. By default ⌈ln T⌉.
        rollout: h, the steps of the truncated loss. By default H + 1. Raising it lets the
            loss see more of a slow plant's response.
        cost_bound: G_c, where the costs' slopes are at most G_c Z while ‖x‖, ‖u‖ ≤ Z. By
            default that of Q and R. Raising it slows learning.
        radius: In place of κ_B κ³ in ‖M^[i]‖ ≤ κ_B κ³ (1 − γ)^i. Raising it allows larger
            policies, enlarges the steps and slows Hedge.
        gradient_bound: In place of the worst-case G.
        switching: In place of λ = (h + 1)² L.
    """

    horizon: int
    disturbance_bound: float
    taps: int | None = None
    rollout: int | None = None
    cost_bound: float | None = None
    radius: float | None = None
    gradient_bound: float | None = None
    switching: float | None = None

    def __post_init__(self) -> None:
        for name in ("horizon", "disturbance_bound", "cost_bound", "radius"):
            value = getattr(self, name)
            if not (value is None or 0 < value < math.inf):
                raise ScreamError(f"{name}: must be positive, got {value}")
        for name, most in (("taps", MAX_TAPS), ("rollout", MAX_ROLLOUT)):
            value = getattr(self, name)
            if not (value is None or (isinstance(value, int) and 1 <= value <= most)):
                raise ScreamError(f"{name}: expected a whole number from 1 to {most}, got {value}")

    @property
    def H(self) -> int:
        return self.taps or max(1, math.ceil(math.log(self.horizon)))

    @property
    def h(self) -> int:
        return self.rollout or self.H + 1

    def problem(self, system: LinearSystem, K: Array, cost: QuadraticCost) -> Problem:
        """Return the online learning problem over M, flattened from shape (H, inputs, states)."""
        kappa, gamma = strong_stability(system, K)
        kappa_B, W = float(np.linalg.norm(system.B, 2)), self.disturbance_bound
        radii = (self.radius or kappa_B * kappa**3) * (1 - gamma) ** np.arange(1, self.H + 1)

        # ‖Ã^k‖ ≤ κ² (1 − γ)^k bounds the state, and so the command and the cost's slope.
        learned = W * radii.sum()
        reach = kappa**3 * (W + kappa_B * learned) / gamma + learned
        G_c = self.cost_bound or 2 * max(np.linalg.norm(cost.Q, 2), np.linalg.norm(cost.R, 2))
        # A unit change of M changes one command by up to W √H, and later states and commands
        # by up to `passed` times that, fading with (1 − γ)^k.
        slope = float(G_c * reach * W * math.sqrt(self.H))
        passed = kappa**2 * kappa_B * (1 + kappa)
        L, G = slope * max(1, passed), slope * (1 + passed / gamma)
        return Problem(
            OperatorNormBalls(radii, system.inputs, system.states),
            self.horizon,
            G if self.gradient_bound is None else self.gradient_bound,
            (self.h + 1) ** 2 * L if self.switching is None else self.switching,
        )
