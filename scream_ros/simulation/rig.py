"""A plant behind imperfect actuators and sensors."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields

import numpy as np

from scream_ros.arrays import Array
from scream_ros.errors import ScreamError
from scream_ros.simulation.plants import LinearPlant
from scream_ros.simulation.signals import BLOCK

MAX_DELAY_STEPS = 10_000


@dataclass(frozen=True)
class Hardware:
    """What stands between controller and plant. Lists have one entry a state or an input."""

    noise: float | Sequence[float] = 0.0  # deviation of each state's reading
    quantum: float | Sequence[float] = 0.0  # readings are rounded to multiples of this
    jitter: float = 0.0  # each reading is up to this many seconds old; at most one period
    positions_only: bool = False  # the second half of the state reads NaN
    loss: float = 0.0  # share of readings that a simulator node does not publish
    delay: float = 0.0  # seconds from command to actuator; need not be whole periods
    u_max: float | Sequence[float] = np.inf  # where each actuator saturates
    friction: float | Sequence[float] = 0.0  # dry friction at each actuator, in its units

    def __post_init__(self) -> None:
        for field in fields(self):
            value = getattr(self, field.name)
            if not np.all(np.asarray(value, dtype=float) >= 0):
                raise ScreamError(f"{field.name}: must not be negative, not {value}")
        if not self.loss < 1:
            raise ScreamError(f"loss: must be a share below 1, not {self.loss}")

    def each(self, name: str, size: int) -> Array | None:
        """Return a setting with one entry a state or input, or None if it has no effect."""
        value = np.asarray(getattr(self, name), dtype=float).ravel()
        if value.size not in (1, size):
            raise ScreamError(f"{name}: needs one number or {size}, not {value.size}")
        return None if np.all(value == getattr(Hardware, name)) else np.resize(value, size)


class Rig:
    """Call `measure`, then `advance`, once a period. Rigs with one seed draw the same noise."""

    def __init__(self, plant: LinearPlant, hardware: Hardware | None = None, seed: int = 0) -> None:
        self.plant = plant
        self.hardware = hardware = hardware or Hardware()
        dt, (states, inputs) = plant.system.dt, plant.system.B.shape
        if not hardware.jitter <= dt:
            raise ScreamError(f"jitter: {hardware.jitter} s is more than the period, {dt} s")
        if not hardware.delay <= MAX_DELAY_STEPS * dt:
            raise ScreamError(f"delay: {hardware.delay} s is over {MAX_DELAY_STEPS} periods")
        self.effort: Array = np.zeros(inputs)  # what the actuators exerted in the last period
        self.age = 0.0  # of the last reading, in seconds
        self._random = np.random.default_rng([seed, 1])
        noise = hardware.each("noise", states)
        self._noise = None if noise is None else self._draw(noise)
        self._quantum = hardware.each("quantum", states)
        self._u_max = hardware.each("u_max", inputs)
        self._friction = hardware.each("friction", inputs)
        self._drag = np.zeros(inputs)
        whole, self._fraction = divmod(round(hardware.delay / dt, 9), 1)
        self._commands = deque([self.effort] * (int(whole) + 2), maxlen=int(whole) + 2)
        self._previous = plant.x

    def measure(self) -> Array:
        """Return what the sensors read."""
        y = self.plant.x.copy()
        if self.hardware.jitter:
            self.age = self.hardware.jitter * self._random.random()
            y += (self._previous - y) * (self.age / self.plant.system.dt)
        if self._noise is not None:
            y += next(self._noise)
        if self._quantum is not None:
            counted = self._quantum > 0
            y[counted] = np.rint(y[counted] / self._quantum[counted]) * self._quantum[counted]
        if self.hardware.positions_only:
            y[len(y) // 2 :] = np.nan
        return y

    def advance(self, u: Array, force: Array) -> None:
        """Send the command u, and run one period under `force` (one entry a channel)."""
        if self._u_max is not None:
            u = np.minimum(np.maximum(u, -self._u_max), self._u_max)
        self._commands.append(np.array(u, dtype=float))
        u = self._commands[1]
        if self._fraction:  # the two commands that share this period, by their impulse
            u = u + self._fraction * (self._commands[0] - u)
        self.effort = u
        if self._friction is not None:
            u = u + self._dry_friction(u, force, self._friction)
        self._previous = self.plant.x
        self.plant.advance(u, force)

    def _dry_friction(self, u: Array, force: Array, bounds: Array) -> Array:
        """Find the forces within bounds that come closest to stopping each joint: stick or slip."""
        B, drag = self.plant.system.B, self._drag
        x = self.plant.predict(u + drag, force)
        for _ in range(1 if len(u) == 1 else 3):  # Gauss-Seidel, from the last period's answer
            for j, state in enumerate(self.plant.driven):
                wanted = drag[j] - x[state] / B[state, j] if B[state, j] else 0.0
                change = min(max(wanted, -bounds[j]), bounds[j]) - drag[j]
                drag[j] += change
                x += change * B[:, j]
        return drag

    def _draw(self, deviations: Array) -> Iterator[Array]:
        while True:
            yield from deviations * self._random.standard_normal((BLOCK, len(deviations)))
