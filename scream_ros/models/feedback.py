"""The fixed feedback loop that every controller here builds on."""

import math
from functools import cached_property

import numpy as np
from scipy.linalg import block_diag

from scream_ros.arrays import Array
from scream_ros.errors import ScreamError
from scream_ros.models.costs import QuadraticCost
from scream_ros.models.delay_line import delay_taps
from scream_ros.models.lqr import lqr, power_sum, spectral_radius
from scream_ros.models.system import LinearSystem

MAX_DELAY = 100  # steps
MAX_LOOP_STATES = 400


class Feedback:
    """The plant under u = −K x̂ + v, where x̂ is the state predicted for when u will act.

    The loop's state s holds x and then the commands still on their way, newest first:

        s' = closed · s + B v + [w; 0],    x̂ = ahead · s,    u = −gain · s + v.

    sᵀPs is its cost to go, and vᵀΣv is what a single v adds to that.
    """

    def __init__(self, system: LinearSystem, cost: QuadraticCost, K: Array, delay: float) -> None:
        n, m = system.states, system.inputs
        self.longest = min(MAX_DELAY, (MAX_LOOP_STATES - n) // m)
        if not 0 <= delay <= self.longest:
            raise ScreamError(f"delay: expected 0 to {self.longest} steps, got {delay}")
        self.system, self.cost, self.K, self.delay = system, cost, K, delay
        self.queued = math.ceil(delay)
        size = n + m * self.queued
        acting = self.acting(self.queued + 1)
        A = np.eye(size, k=-m)
        A[: n + m] = 0
        A[:n] = np.hstack([system.A, acting[:, m:]])
        self.B = np.vstack([acting[:, :m], np.eye(size - n, m)])
        self.ahead = self._prediction(A)
        self.gain = K @ self.ahead
        self.closed = A - self.B @ self.gain
        radius = spectral_radius(self.closed)
        if not radius < 1:
            raise ScreamError(f"K: does not stabilise the model: a pole has magnitude {radius:.6g}")
        stage = block_diag(cost.Q, np.zeros((size - n,) * 2)) + self.gain.T @ cost.R @ self.gain
        self.P = power_sum(self.closed.T, stage, self.closed)
        self.Sigma = cost.R + self.B.T @ self.P @ self.B

    def _prediction(self, A: Array) -> Array:
        n, m = self.system.states, self.system.inputs
        whole, part = divmod(self.delay, 1)
        ahead = np.linalg.matrix_power(A, int(whole))[:n]
        if part:  # for this part of a step the newest queued command still acts
            change = (self.system.A - np.eye(n)) @ ahead
            change[:, n : n + m] += self.system.B
            ahead = ahead + part * change
        return ahead

    def acting(self, commands: int) -> Array:
        """Return the map from the last commands, newest first, to their share of the next state."""
        return np.hstack([tap * self.system.B for tap in delay_taps(self.delay, commands)])

    def effort(self, x: Array, sent: Array) -> Array:
        """Return K x̂, given the last commands as rows, newest first."""
        return self.gain.dot(np.concatenate((x, sent[: self.queued].ravel())))

    def optimal(self) -> "Feedback":
        """Return the loop under the LQR gain: this one, if it has that gain."""
        K = self._best_gain
        same = np.allclose(K, self.K, rtol=1e-6, atol=0)
        return self if same else Feedback(self.system, self.cost, K, self.delay)

    def delayed(self, delay: float) -> "Feedback":
        """Return the same loop with another delay."""
        loop = Feedback(self.system, self.cost, self.K, delay)
        loop._best_gain = self._best_gain  # this is called within a step: spare it the solver
        return loop

    @cached_property
    def _best_gain(self) -> Array:
        return lqr(self.system, self.cost.Q, self.cost.R)[0]

    def preview(self) -> Array:
        """Return −Σ⁻¹Bᵀ. Knowing the future, the best v is this times Σ_k (closedᵀ)^k P w_{t+k}."""
        return -np.linalg.solve(self.Sigma, self.B.T)

    def equilibria(self) -> tuple[Array, Array]:
        """Return the maps from a constant v to the state and the command that the loop rests at."""
        return self._rest(self.B, np.eye(self.system.inputs))

    def holding(self) -> Array:
        """Return the map from a setpoint to the command that holds the equilibrium nearest it."""
        n = self.system.states
        x, u = self.equilibria()
        metric = self.cost.Q + 1e-9 * self.P[:n, :n]  # P decides where Q does not care
        return u @ np.linalg.solve(x.T @ metric @ x + 1e-14 * self.Sigma, x.T @ metric)

    def steady_feedforward(self) -> Array:
        """Return the map from a constant w to the constant v that costs least."""
        n, Q, R = self.system.states, self.cost.Q, self.cost.R
        x, u = self.equilibria()
        free_x, free_u = self._rest(np.eye(len(self.closed), n), np.zeros((len(u), n)))
        curvature = x.T @ Q @ x + u.T @ R @ u
        return np.asarray(-np.linalg.solve(curvature, x.T @ Q @ free_x + u.T @ R @ free_u))

    def _rest(self, push: Array, v: Array) -> tuple[Array, Array]:
        rest = np.linalg.solve(np.eye(len(self.closed)) - self.closed, push)
        return rest[: self.system.states], v - self.gain @ rest
