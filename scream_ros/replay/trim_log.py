"""From a bag and a trim file to each step's measurement, reference and command."""

import math
from array import array
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scream_ros.arrays import Array
from scream_ros.bags.bag import Bag
from scream_ros.bags.recorder import TRACE
from scream_ros.config.channels import Channel
from scream_ros.config.description import Robot
from scream_ros.config.trajectory import TRAJECTORY
from scream_ros.errors import ScreamError
from scream_ros.replay.clocks import Stream
from scream_ros.replay.collect import Collector, Handler
from scream_ros.replay.order import Unsorted
from scream_ros.replay.pairing import pair
from scream_ros.replay.recorded import note_in
from scream_ros.runtime import events
from scream_ros.runtime.reference import Reference
from scream_ros.runtime.reference_reader import ReferenceReader
from scream_ros.runtime.trace import decode
from scream_ros.runtime.trim_law import nearest


@dataclass(frozen=True)
class TrimLog:
    """A row for each step and a column for each axis. Angles count whole turns."""

    time: Array
    y: Array
    r: Array
    u: Array
    follows: NDArray[np.bool_]  # whether a row follows the one before it
    direct: bool  # whether the reference went straight to the robot, so that u is r
    notes: list[str]


def read_trim_log(bag: Bag, robot: Robot, namespace: str, span: tuple[float, float]) -> TrimLog:
    """A bag with only one of the reference and the command is of a robot without trim."""
    assert robot.setpoint
    channels = [each for each in (robot.setpoint, robot.command) if _has(bag, each, namespace)]
    if not channels:
        bag.find(robot.setpoint.topic, namespace)
    direct = len(channels) == 1 and TRACE not in bag.topics
    sampled = not direct or channels[0].type == TRAJECTORY
    if direct:
        robot = replace(robot, setpoint=channels[0], command=channels[0])

    def collect(sort: bool) -> tuple[Stream, Stream, list[str]]:
        if sampled:
            return _Follower(bag, robot, span, direct).collect(namespace, sort)
        return Collector(bag, replace(robot, setpoint=None), span).collect(namespace, sort)

    try:
        states, commands, notes = collect(sort=False)
    except Unsorted:
        states, commands, notes = collect(sort=True)
    axes, wrap = robot.states, robot.wrap
    for stream, first in [(states, 0), (commands, 0), *[(states, axes)] * sampled]:
        stream.values[:, first + wrap] = np.unwrap(stream.values[:, first + wrap], axis=0)
    log = pair(replace(states, values=states.values[:, : axes * (1 + sampled)]), commands, robot.dt)
    r = log.x[:, axes:] if sampled else log.u
    follows = np.ones(len(r), bool)
    follows[[rows.start for rows in log.segments]] = False
    y, u = nearest(log.x[:, :axes], r, wrap), r if direct else nearest(log.u, r, wrap)
    return TrimLog(log.time, y, r, u, follows, direct, notes + log.notes)


def _has(bag: Bag, channel: Channel, namespace: str) -> bool:
    with suppress(ScreamError):
        return bool(bag.find(channel.topic, namespace))
    return False


class _Follower(Collector):
    """Gives each sample the reference that the node has for it, by the node's own code.

    The node's recordings hold their references as events, an action's goals among them.
    """

    def __init__(self, bag: Bag, robot: Robot, span: tuple[float, float], direct: bool) -> None:
        super().__init__(bag, replace(robot, setpoint=None), (0.0, span[1]))
        self._whole, self._direct, self._start = robot, direct, span[0]
        self._reader, self._reference = ReferenceReader(robot), Reference(robot, preview_steps=0)
        self._references = array("d")  # of each state; NaN unless it is a sample and has one
        self._measured: Array | None = None
        self._offset, self._refusal = 0.0, ""  # of the stamps from the log's time

    def collect(self, namespace: str, sort: bool = False) -> tuple[Stream, Stream, list[str]]:
        """A state's row is followed by its reference."""
        states, commands, notes = super().collect(namespace, sort)
        axes = self.robot.states
        values = np.hstack([states.values[:, :axes], np.reshape(self._references, (-1, axes))])
        kept = np.isfinite(values).all(axis=1) & (states.arrival >= self._start)
        if not kept.any():
            why = self._refusal or "none is in force within the chosen times."
            raise ScreamError(f"{self.bag.path} has no usable reference: {why[:-1]}")
        states = replace(states, values=values).where(kept)
        if self._direct:
            commands = replace(states, values=states.values[:, axes:].copy())
        return states, commands, notes + [self._refusal] * bool(self._refusal)

    def _handlers(self, namespace: str) -> tuple[dict[str, list[Handler]], list[str]]:
        assert self._whole.setpoint
        handlers, notes = super()._handlers(namespace)
        if TRACE in self.bag.topics:
            return handlers | {TRACE: [self._event]}, notes
        name = self.bag.find(self._whole.setpoint.topic, namespace).name
        others = [] if self._direct else handlers.get(name, [])
        return handlers | {name: [partial(self._message, self._whole.setpoint), *others]}, notes

    def _event(self, message: Any, now: float) -> None:
        note = note_in(message)
        event = decode(note["name"], note["value"], self._whole)
        if isinstance(event, events.Reference):
            self._reference.take(event._replace(time=now, arrived=now))
        elif isinstance(event, events.Trajectory):
            self._play(event._replace(time=now))

    def _message(self, channel: Channel, message: Any, now: float) -> None:
        try:
            if channel.type == TRAJECTORY:
                self._play(self._reader.trajectory(message, now, now + self._offset))
            else:
                self._reference.take(self._reader.values(message, now, now))
        except ScreamError as error:
            self._refusal = f"A reference was ignored, since {error}."

    def _play(self, trajectory: events.Trajectory) -> None:
        lacking = self._reference.lacking(trajectory.time)
        self._reference.play(trajectory, self._measured if lacking else self._reference.values)

    def _state(self, source: int, message: Any, now: float) -> None:
        rows, axes = self._states, self.robot.states
        super()._state(source, message, now)
        if len(rows.arrival) * axes > len(self._references):
            self._measured = np.array(rows.values[-rows.width :][:axes])
            self._references.extend(self._step(now) or [math.nan] * axes)

    def _step(self, now: float) -> list[float] | None:
        reference, time = self._reference, self._sampler.time
        self._offset, periods = time - now, self._sampler.pacer.periods(time)
        if reference.trajectory and not reference.path:
            reference.play(reference.trajectory, self._measured)
        if periods is None or reference.lacking(now):
            return None
        reference.step(now, periods, time)
        shift = 0.0 if reference.shift is None else reference.shift
        values: list[float] = (reference.values + shift).tolist()
        reference.prepare()
        return values
