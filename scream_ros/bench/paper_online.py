"""Online regression on a target that jumps, with a price on moving."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from scream_ros.arrays import Array
from scream_ros.learning import OGD, Ader, Ball, LazyScream, Learner, Problem, Scream, play

LEARNERS: dict[str, Callable[[Problem], Learner]] = {
    "OGD": OGD,
    "Ader": Ader,
    "Scream": Scream,
    "Lazy Scream": LazyScream,
}
DOMAIN = Ball(10)
NOISE = 0.1
G = DOMAIN.diameter + NOISE  # the largest gradient, as features have norm 1
STAGE = 1000  # rounds between jumps


@dataclass(frozen=True)
class SquaredError:
    features: Array
    label: float

    def __call__(self, *decisions: Array) -> float:
        return float(self.features.dot(decisions[-1]) - self.label) ** 2 / 2

    def gradient(self, decision: Array) -> Array:
        return (self.features.dot(decision) - self.label) * self.features


def directions(random: np.random.Generator, count: int, size: int) -> Array:
    """Return rows of norm 1, uniform in direction."""
    rows = random.normal(size=(count, size))
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


def regression(rounds: int, stages: int, seed: int) -> tuple[list[SquaredError], Array]:
    """Return every round's loss and target. Each stage's target is uniform in the domain."""
    random = np.random.default_rng(seed)
    radii = random.random((stages, 1)) ** (1 / DOMAIN.size)
    targets = (radii * directions(random, stages, DOMAIN.size))[
        np.arange(rounds) * stages // rounds
    ]
    features = directions(random, rounds, DOMAIN.size)
    labels = (features * targets).sum(axis=1) + random.uniform(-NOISE, NOISE, rounds)
    return list(map(SquaredError, features, labels)), targets


@dataclass(frozen=True)
class Online:
    """The experiment with λ = αG. A setting multiplies the G that the learner is told."""

    alpha: float
    steps: int

    algorithms = tuple(LEARNERS)
    references = ()
    searched = ("factor on G",)
    grid = tuple(4.0**k for k in range(-6, 3))

    @property
    def name(self) -> str:
        return f"online, α = {self.alpha:g}"

    def trial(self, algorithm: str, setting: float | None, seed: int) -> Array:
        """Return each round's loss and switching cost, as two rows."""
        losses, _ = regression(self.steps, max(1, self.steps // STAGE), seed)
        problem = Problem(DOMAIN, self.steps, G * (setting or 1), self.alpha * G)
        decisions = play(LEARNERS[algorithm](problem), losses)
        moved = np.linalg.norm(np.diff(decisions, axis=0, prepend=decisions[:1]), axis=1)
        paid = [loss(decision) for loss, decision in zip(losses, decisions, strict=True)]
        return np.array([paid, problem.switching * moved])
