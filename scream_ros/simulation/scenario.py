"""A scenario: the forces that act on a plant, and the faults of its hardware."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, count, islice

import numpy as np

from scream_ros.arrays import Array
from scream_ros.errors import ScreamError
from scream_ros.simulation.planner import Plan
from scream_ros.simulation.plants import CartPole, LinearPlant
from scream_ros.simulation.rig import Hardware
from scream_ros.simulation.servos import Drive
from scream_ros.simulation.signals import BLOCK, Signal


@dataclass(frozen=True)
class Force:
    """A signal that acts at one of the plant's channels, from `start` until `stop` seconds."""

    signal: Signal
    at: str
    start: float = 0.0
    stop: float = np.inf

    def __post_init__(self) -> None:
        if not 0 <= self.start < self.stop:
            raise ScreamError(f"start: must lie from 0 to stop ({self.stop}), not {self.start}")

    def blocks(self, dt: float, random: np.random.Generator) -> Iterator[Array]:
        """Yield the signal block by block; its own time begins at `start`."""
        silent, shift = divmod(round(self.start / dt), BLOCK)
        held = np.zeros(BLOCK)
        yield from (held for _ in range(silent))
        for first, fresh in zip(count(silent * BLOCK, BLOCK), self.signal.blocks(dt, random)):
            block = np.concatenate((held[BLOCK - shift :], fresh[: BLOCK - shift]))
            yield np.where(np.arange(first, first + BLOCK) + 0.5 < self.stop / dt, block, 0.0)
            held = fresh


@dataclass(frozen=True)
class Scenario:
    """Forces, hardware, and the seed that draws their noise unless another is given."""

    forces: Sequence[Force] = ()
    hardware: Hardware = field(default_factory=Hardware)
    cartpole: CartPole = field(default_factory=CartPole)  # the real one, whatever the model says
    seed: int = 0
    initial: Sequence[float] | None = None  # the state at time zero, from the operating point
    reference: Plan | None = None  # for a plant that follows one; without it, it comes by topic
    base: Drive = field(default_factory=Drive)

    def sample(self, plant: LinearPlant, steps: int, seed: int | None = None) -> Array:
        """Return the forces as (steps, channels); the disturbance is w = forces @ plant.E.T."""
        blocks = islice(self._blocks(plant, seed), steps // BLOCK + 1)
        return np.concatenate(list(blocks))[:steps]

    def stream(self, plant: LinearPlant, seed: int | None = None) -> Iterator[Array]:
        """Return the rows of `sample` one by one, without end and in constant memory."""
        return chain.from_iterable(self._blocks(plant, seed))

    def _blocks(self, plant: LinearPlant, seed: int | None) -> Iterator[Array]:
        sources = []
        for number, force in enumerate(self.forces):
            if force.at not in plant.channels:
                raise ScreamError(
                    f"forces[{number}].at: this plant has no {force.at!r}, "
                    f"but {', '.join(plant.channels)}"
                )
            random = np.random.default_rng([self.seed if seed is None else seed, 0, number + 1])
            sources.append((plant.channels.index(force.at), force.blocks(plant.system.dt, random)))

        def total() -> Array:
            block = np.zeros((BLOCK, len(plant.channels)))
            for channel, blocks in sources:
                block[:, channel] += next(blocks)
            return block

        return (total() for _ in count())
