"""A robot, as its file describes it."""

from __future__ import annotations

import math
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scream_ros.arrays import Array
from scream_ros.config.channels import Channel
from scream_ros.config.settings import SETTINGS
from scream_ros.control.algorithms import make_controller
from scream_ros.control.controller import Controller
from scream_ros.errors import ScreamError
from scream_ros.estimation.observer import Differences, Observer
from scream_ros.models.system import LinearSystem
from scream_ros.sharing import Actuator, Allocator

# A part of a field path that says what it holds. The group is empty for a rate.
_KIND_OF_FIELD = re.compile(
    r"\b(?:(positions?|orientation|translation|rotation|quaternion)"
    r"|\w*velocity|velocities|twist|linear|angular|speed)\b"
)


def is_position(path: str | None) -> bool | None:
    """Whether a field's name says that it holds a position or a rate; None if it says neither."""
    words = _KIND_OF_FIELD.findall(path or "")
    return bool(words[-1]) if words else None


@dataclass(frozen=True)
class Service:
    name: str
    type: str
    request: dict[str, Any]  # its fields, by their paths


@dataclass(frozen=True, eq=False)
class Safety:
    command: Array | None  # one value an input; None holds the robot where it is
    explicit: bool  # whether the file states the command
    brake: bool  # whether a stop uses feedback while states arrive
    stop: Service | None  # the robot's own stop
    low: Array  # the envelope, as distances from the operating point; infinite where open
    high: Array
    stale_after: float
    resume_within: float
    listen_for: float
    watchdog_after: float

    @property
    def repeats_last(self) -> bool:
        """Whether the safe command is the last command, as suits commands that are positions."""
        return self.command is None and not self.brake

    @cached_property
    def tick(self) -> float:
        """Seconds between two looks at the clock, and between two heartbeats."""
        return min(0.05, self.stale_after / 4, self.watchdog_after / 4)

    @property
    def has_envelope(self) -> bool:
        return bool(np.isfinite(self.low).any() or np.isfinite(self.high).any())


@dataclass(frozen=True, eq=False)
class Exploration:
    amplitude: Array
    duration: float | None  # seconds
    horizon: float | None  # seconds
    hold: float | None  # seconds
    save_to: Path
    seed: int


@dataclass(frozen=True, eq=False)
class Sharing:
    names: tuple[str, ...]  # the actuators, in the command's order
    groups: tuple[slice, ...]  # for each input, its actuators
    u_max: Array
    rates: Array
    channel: Channel | None  # current rates of wear


@dataclass(frozen=True, eq=False)
class Trim:
    limit: Array  # of each axis's correction
    averaged: int  # samples in the sensor's rolling mean
    speeds: bool | None  # whether the axes are speeds or positions; None if the file does not show
    joints: tuple[str, ...]  # each axis's joint; empty unless all are joints
    whole_array: bool  # whether a reference is an array of just one value for each axis
    repeated: bool  # whether every reference goes stale, or only one that came as a stream
    release_after: float  # seconds without a reference, after which the node falls silent


@dataclass(frozen=True, eq=False)
class Robot:
    """States and commands are in the robot's own units. Controllers see distances from x0, u0."""

    dt: float
    delay: float  # in steps
    sources: tuple[Channel, ...]
    names: tuple[str, ...]
    wrap: NDArray[np.intp]  # which states are angles
    noise: Array
    command: Channel
    model: LinearSystem | None  # discrete
    x0: Array
    u0: Array
    Q: Array
    R: Array
    K: Array | None  # only the user's own
    u_min: Array  # infinite where the file gives no limit
    u_max: Array
    du_max: Array
    algorithm: str
    authority: float | None
    learned_state: Path | None
    save_every: float
    safety: Safety
    setpoint: Channel | None
    setpoint_stale_after: float
    effort: Channel | None
    enable: Channel | None
    enable_inverted: bool
    exploration: Exploration | None
    sharing: Sharing | None
    trim: Trim | None
    document: dict[str, Any]  # the file's own content
    overrides: dict[str, Any]  # settings given in place of the file's, by dotted key
    path: Path | None

    @property
    def states(self) -> int:
        return len(self.x0)

    @property
    def inputs(self) -> int:
        return len(self.u0)

    @property
    def system(self) -> LinearSystem:
        if self.model is None:
            raise ScreamError(
                "model: is missing; scream-ros identify or scream-ros model makes one"
            )
        return self.model

    @property
    def pairs(self) -> list[tuple[int, int]]:
        """The position's and the velocity's index, for each joint that has both in the state."""
        joints = [source.joint(path) for source in self.sources for path in source.fields]
        return [
            (i, joints.index((joint[0], "velocity")))
            for i, joint in enumerate(joints)
            if joint and joint[1] == "position" and (joint[0], "velocity") in joints
        ]

    @property
    def positions(self) -> NDArray[np.bool_]:
        """Which states say where the robot is, so that keeping them is standing still.

        A field's name tells if it can. Otherwise a position is a state that integrates another,
        or any state of a robot whose commands are positions.
        """
        found = np.asarray(self.system.integrates().any(axis=1) | self.safety.repeats_last)
        for index, path in enumerate(path for source in self.sources for path in source.fields):
            if (named := is_position(path)) is not None:
                found[index] = named
        return found

    @property
    def joints(self) -> set[str]:
        """The names of the joints that the state reads."""
        named = (source.joint(path) for source in self.sources for path in source.fields)
        return {joint[0] for joint in named if joint}

    @property
    def channels(self) -> list[tuple[str, Channel]]:
        """Every topic, with its section of the file."""
        others = {
            "command": self.command,
            "setpoint": self.setpoint,
            "effort": self.effort,
            "enable": self.enable,
            "sharing": self.sharing.channel if self.sharing else None,
        }
        present = [(section, channel) for section, channel in others.items() if channel]
        return [("state", source) for source in self.sources] + present

    def require(self, *keys: str) -> None:
        """Refuse a file that leaves out settings which only some of its uses need."""
        for key in keys:
            section, name = key.split(".")
            if name not in self.document.get(section, {}):
                raise ScreamError(f"{key}: is missing. {SETTINGS[key].meaning}")

    def unfit_to_arm(self) -> str | None:
        """What the file lacks for arming."""
        if self.trim:
            unknown = self.trim.speeds is None
            return "the robot file needs trim.commands: positions or speeds" if unknown else None
        given = {
            "safety.envelope": self.safety.has_envelope,
            "safety.command": self.safety.explicit,
        }
        lacking = " and ".join(key for key in given if not given[key])
        return f"the robot file needs {lacking}" if lacking else None

    def deviation(self, state: Array) -> Array:
        """The distance of a state, or of each row, from the operating point, angles within ±π."""
        x = state - self.x0
        if self.wrap.size:
            x[..., self.wrap] -= math.tau * np.rint(x[..., self.wrap] / math.tau)
        return x

    def to_inputs(self, actuators: Array) -> Array:
        """The inputs that these values of the actuators, or each row of them, add up to."""
        if self.sharing is None:
            return actuators
        return np.add.reduceat(actuators, [group.start for group in self.sharing.groups], axis=-1)

    @property
    def limits(self) -> dict[str, Any]:
        """The limits as a controller takes them: less the holding command, and None if absent."""
        limits: dict[str, Any] = dict.fromkeys(["u_max", "u_min", "du_max"])
        if np.isfinite(self.u_max).all():
            limits.update(u_max=self.u_max - self.u0, u_min=self.u_min - self.u0)
        if np.isfinite(self.du_max).any():
            limits.update(du_max=np.minimum(self.du_max, 1e30))
        return limits

    def make_controller(self, algorithm: str | None = None) -> Controller:
        """This robot's controller. It takes `deviation(state)`, and its command lacks `u0`."""
        options = {"Q": self.Q, "R": self.R, "K": self.K, "delay": self.delay, **self.limits}
        controller = make_controller(algorithm or self.algorithm, self.system, **options)
        if self.authority is not None:
            controller.authority = self.authority
        return controller

    def make_observer(self) -> Observer | Differences:
        paths = [path for source in self.sources for path in source.fields]
        noise = np.where([path is None for path in paths], math.inf, self.noise)
        if self.model:
            options: dict[str, Any] = {"noise": noise, "joints": self.pairs, "delay": self.delay}
            return Observer(self.model, self.Q, self.R, **options)
        if not set(np.flatnonzero(np.isinf(noise))) <= {velocity for _, velocity in self.pairs}:
            raise ScreamError("model: is needed to estimate a state that has no sensor")
        return Differences(self.dt, noise, self.pairs)

    def make_allocator(self) -> Allocator | None:
        if self.sharing is None:
            return None
        settings = zip(self.sharing.names, self.sharing.u_max.tolist(), self.sharing.rates.tolist())
        actuators = [Actuator(name, u_max, wear_rate=rate) for name, u_max, rate in settings]
        return Allocator([actuators[group] for group in self.sharing.groups], self.dt)
