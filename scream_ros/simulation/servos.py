"""Simulated robots that follow a reference with a controller of their own, as trim meets them."""

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import asdict, dataclass

import numpy as np
from numpy.typing import ArrayLike

from scream_ros.arrays import Array
from scream_ros.errors import ScreamError
from scream_ros.simulation.signals import require_positive

GRAVITY = 9.81


class Follower:
    """A robot whose commands take `delay` steps to arrive, and whose sensors have a resolution.

    Attributes:
        true: What the reference speaks of, as it really is.
    """

    substeps = 1

    def __init__(self, start: ArrayLike, dt: float, delay: int, resolution: float) -> None:
        self.true: Array = np.array(start, dtype=float, ndmin=1)
        self.axes, self.dt, self.resolution, self.time = len(self.true), dt, resolution, 0.0
        self.on_the_way = deque(self.true.copy() for _ in range(delay))

    def measure(self) -> Array:
        return self.resolution * np.rint(self.true / self.resolution)

    def advance(self, command: Array) -> None:
        """Send a command, and let one period pass."""
        self.on_the_way.append(np.array(command))
        acting, h = self.on_the_way.popleft(), self.dt / self.substeps
        for _ in range(self.substeps):
            self._move(acting, h)
            self.time += h

    def _move(self, command: Array, h: float) -> None:
        """Follow the command for h seconds."""
        raise NotImplementedError

    def close(self) -> None:
        """Free what the simulation holds."""


class Belt(Follower):
    """A carriage on a belt, in metres. Its motor's servo is stiff, and the carriage rings at 4 Hz.

    The frame is shaken at 1.3 Hz, which moves the carriage by about 2 mm.
    """

    substeps = 5

    def __init__(self, start: ArrayLike, seed: int = 0) -> None:
        super().__init__(start, dt=0.01, delay=2, resolution=1e-5)
        self._phase = np.random.default_rng(seed).uniform(0, math.tau)
        self._motor, self._motor_speed, self._speed = float(self.true[0]), 0.0, 0.0

    def _move(self, command: Array, h: float) -> None:
        servo, ring, x = 60.0, math.tau * 4, float(self.true[0])
        self._motor_speed += (
            h * servo * (servo * (command[0] - self._motor) - 2 * self._motor_speed)
        )
        self._motor += h * self._motor_speed
        shaking = 1.2 * math.sin(math.tau * 1.3 * self.time + self._phase)
        pull = ring**2 * (self._motor - x) + 0.1 * ring * (self._motor_speed - self._speed)
        self._speed += h * (pull + shaking)
        self.true = np.array([x + h * self._speed])


class Quadrotor(Follower):
    """A position in metres, under a PD controller that tilts the thrust, with drag in gusts.

    The attitude follows as a second-order lag, and the thrust as a first-order one.
    """

    substeps = 2

    def __init__(self, start: ArrayLike, seed: int = 0) -> None:
        super().__init__(start, dt=0.02, delay=1, resolution=1e-4)
        self._random = np.random.default_rng(seed)
        self._speed, self._wind = np.zeros((2, 3))
        self._tilt, self._tilting = np.zeros((2, 2))
        self._thrust = GRAVITY

    def measure(self) -> Array:
        return super().measure() + self._random.normal(0, 5e-4, 3)

    def _move(self, command: Array, h: float) -> None:
        # Gusts of 1.5 m/s that last about two seconds, and a third of that vertically.
        self._wind += -h / 2 * self._wind + self._random.normal(0, [1.5, 1.5, 0.5]) * math.sqrt(h)
        wanted = 6 * (command - self.true) - 4 * self._speed + [0, 0, GRAVITY]
        tilt = np.clip(np.arctan2(wanted[:2], max(wanted[2], 1.0)), -0.6, 0.6)
        self._tilting += h * (15**2 * (tilt - self._tilt) - 2 * 0.8 * 15 * self._tilting)
        self._tilt += h * self._tilting
        up = np.append(np.tan(self._tilt), 1.0)
        up /= np.linalg.norm(up)
        self._thrust += h / 0.04 * (min(max(wanted[2] / up[2], 0.0), 2 * GRAVITY) - self._thrust)
        air = self._wind - self._speed
        drag = (0.2 + 0.05 * np.linalg.norm(air)) * air
        self._speed += h * (self._thrust * up - [0, 0, GRAVITY] + drag)
        self.true = self.true + h * self._speed


@dataclass(frozen=True)
class Drive:
    """How a differential base's speed and turn rate follow their commands: one number, or two."""

    lag: float | Sequence[float] = (0.25, 0.2)  # seconds
    acceleration: float | Sequence[float] = (1.0, 3.0)  # its limit, in m/s² and rad/s²
    gain: float | Sequence[float] = 0.8  # the share of a steady command that is reached

    def __post_init__(self) -> None:
        for name, value in asdict(self).items():
            if np.size(value) > 2:
                raise ScreamError(f"{name}: needs one number or two, not {np.size(value)}")
            require_positive(**{name: np.min(value)})


class Base(Follower):
    """A differential base's speed and turn rate. It lags, accelerates within a limit and slips.

    Its odometry is the mean of the last ten updates, as diff_drive_controller's is.
    """

    averaged = 10

    def __init__(self, start: ArrayLike, seed: int = 0, drive: Drive | None = None) -> None:
        super().__init__(start, dt=0.02, delay=1, resolution=1e-4)
        self._random, self._drive = np.random.default_rng(seed), drive or Drive()
        self._updates = deque([self.true] * self.averaged, self.averaged)

    def measure(self) -> Array:
        return np.asarray(np.mean(self._updates, axis=0))

    def _move(self, command: Array, h: float) -> None:
        drive, most = self._drive, np.asarray(self._drive.acceleration)
        acceleration = (command * drive.gain - self.true) / np.maximum(drive.lag, h)
        self.true = self.true + h * np.clip(acceleration, -most, most)
        self._updates.append(self.true + self._random.normal(0, 0.005, 2))


class Servo(Follower):
    """One joint under a PD servo, in units of its own inertia:

        load · q̈ = clip(ω² (c − q) − 2ζω q̇, ±strength) − friction · sign q̇ − weight · cos q + tone

    Every attribute may be changed while it runs. It cannot pass `wall`.
    """

    substeps = 4

    def __init__(
        self, start: ArrayLike, dt: float, delay: int, bandwidth: float, damping: float
    ) -> None:
        super().__init__(start, dt, delay, resolution=math.tau / 2**17)
        self.bandwidth, self.damping, self.load = bandwidth, damping, 1.0
        self.friction = self.weight = self.tone = self.pitch = self.speed = 0.0
        self.strength = self.wall = math.inf

    def _move(self, command: Array, h: float) -> None:
        q, w = float(self.true[0]), self.bandwidth
        torque = w * w * (float(command[0]) - q) - 2 * self.damping * w * self.speed
        torque = min(max(torque, -self.strength), self.strength)
        torque += self.tone * math.sin(self.pitch * self.time) - self.weight * math.cos(q)
        speed = self.speed + h * torque / self.load
        self.speed = math.copysign(max(abs(speed) - h * self.friction / self.load, 0.0), speed)
        q += h * self.speed
        if q > self.wall:
            q, self.speed = self.wall, 0.0
        self.true = np.array([q])
