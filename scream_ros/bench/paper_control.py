"""The paper's control experiments: a perturbed linear plant, and an unknown pendulum."""

import math
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np

from scream_ros.arrays import Array
from scream_ros.bench.paper_online import directions
from scream_ros.control.algorithms import make_controller
from scream_ros.control.controller import Controller
from scream_ros.control.paper import PAPER_CONTROLLERS, PaperControl
from scream_ros.control.stability import PaperTuning
from scream_ros.identification.moments import moment_estimate
from scream_ros.models.lqr import lqr, spectral_radius
from scream_ros.models.system import LinearSystem

REFERENCES = {"fixed gain": "lqr", "ScreamControl": "scream"}
Setting = tuple[float, float]  # in place of the worst-case G (and λ = G), and of κ_B κ³


@dataclass(frozen=True)
class DiagonalCost:
    """A quadratic cost that is quick to make, with the weights of x and then of one u."""

    weights: Array

    def __call__(self, x: Array, u: Array) -> float:
        return float(self.weights[:-1].dot(x * x) + self.weights[-1] * u[0] ** 2)

    def gradient(self, x: Array, u: Array) -> tuple[Array, Array]:
        return 2 * self.weights[:-1] * x, 2 * self.weights[-1] * u


def _controller(
    algorithm: str,
    setting: Setting | None,
    system: LinearSystem,
    weights: Array,
    tuning: PaperTuning,
    **options: Any,
) -> Controller:
    Q, R = np.split(weights.mean(axis=0), [-1])
    if algorithm in REFERENCES:
        return make_controller(REFERENCES[algorithm], system, Q=Q, R=R, **options)
    tuning = replace(tuning, cost_bound=2 * weights.max())
    if setting:
        tuning = replace(tuning, gradient_bound=setting[0], switching=setting[0], radius=setting[1])
    return PaperControl(algorithm, system, Q, R, tuning, **options)


def _matrices(random: np.random.Generator, norm: float, *shape: int) -> Array:
    drawn = random.normal(size=shape)
    return norm * drawn / np.linalg.norm(drawn, 2, axis=(-2, -1), keepdims=True)


@dataclass(frozen=True)
class Linear:
    """One drawn plant, perturbed every step, under costs that change gradually or abruptly."""

    change: str
    steps: int

    algorithms = tuple(PAPER_CONTROLLERS)
    references = tuple(REFERENCES)
    searched = ("G", "radius")
    grid = tuple(product(4.0 ** np.arange(1, 7), (0.125, 0.5, 2.0)))

    @property
    def name(self) -> str:
        return f"linear plant, {self.change}"

    def weights(self) -> Array:
        t, a = np.arange(self.steps), math.log(2) / 2
        if self.change == "gradual":
            return 1 + np.sin(t[:, None] / (np.pi * np.array([20, 20, 10])))
        stages = np.array([[a, 1, a, 1, a], [a, 1, a, 1, a], [1, 1, a, a, 1]]).T
        return stages[t * 5 // self.steps]

    def trial(self, algorithm: str, setting: Setting | None, seed: int) -> Array:
        """Return each step's cost, as one row."""
        plant, random = np.random.default_rng(0), np.random.default_rng([seed, 1])
        A, B, K = (
            _matrices(plant, 0.9, 2, 2),
            _matrices(plant, 2, 2, 1),
            _matrices(plant, 0.04, 1, 2),
        )
        true_A = A + _matrices(random, 0.09, self.steps, 2, 2)
        true_B = B + _matrices(random, 0.09, self.steps, 2, 1)
        w, weights = directions(random, self.steps, 2), self.weights()
        tuning = PaperTuning(self.steps, disturbance_bound=1, taps=10)
        controller = _controller(algorithm, setting, LinearSystem(A, B, 1), weights, tuning, K=K)
        x, paid = np.zeros(2), np.empty((1, self.steps))
        for t, cost in enumerate(map(DiagonalCost, weights)):
            u = controller.act(x)
            controller.learn(cost=cost)
            paid[0, t] = cost(x, u)
            x = true_A[t].dot(x) + true_B[t].dot(u) + w[t]
        return paid


@dataclass(frozen=True)
class Pendulum:
    """θ̈ = 15 sin θ + 3 (u + d): explored under a given gain, estimated, and then controlled."""

    steps: int

    name = "pendulum"
    algorithms = tuple(PAPER_CONTROLLERS)
    references = tuple(REFERENCES)
    searched = ("G", "radius")
    grid = tuple(product(4.0 ** np.arange(-6, 0), (2.0, 8.0, 32.0)))

    def trial(self, algorithm: str, setting: Setting | None, seed: int) -> Array:
        """Return each step's cost, exploration included, as one row."""
        random, dt, t = np.random.default_rng(seed), 0.05, np.arange(self.steps)
        waves = (1 + np.sin(t[:, None] / (10 * np.pi * np.arange(1, 4)))) / 2
        weights = waves / [3 * np.pi**2, 1200, 3]
        d = 0.05 * np.sin(2 * np.pi * 0.5 * dt * t) + random.normal(0, 0.02, self.steps)
        explored = round(self.steps ** (2 / 3))
        probe = random.choice([-0.3, 0.3], (explored, 1))
        upright = LinearSystem.from_continuous([[0, 1], [15, 0]], [0, 3], dt)
        K, _ = lqr(upright, *np.split(weights.mean(axis=0), [-1]))  # the given gain

        controller = None
        x, paid = np.zeros((self.steps + 1, 2)), np.empty((1, self.steps))
        for step, cost in enumerate(map(DiagonalCost, weights)):
            if step == explored:
                model = moment_estimate(x[: step + 1], probe, K, dt, k=10)
                if spectral_radius(model.A - model.B @ K) < 1:  # or else stay on the gain
                    tuning = PaperTuning(self.steps - step, disturbance_bound=0.03, taps=5)
                    controller = _controller(
                        algorithm, setting, model, weights, tuning, K=K, u_max=1
                    )
            if controller:
                u = controller.act(x[step])
                controller.learn(cost=cost)
            else:
                u = np.clip((probe[step] if step < explored else 0) - K.dot(x[step]), -1, 1)
            paid[0, step] = cost(x[step], u)
            angle, rate = x[step]
            rate += dt * (15 * math.sin(angle) + 3 * (u[0] + d[step]))
            x[step + 1] = math.remainder(angle + dt * rate, math.tau), rate
        return paid
