"""From a bag and a robot file to a `Log`, through the node's own code for messages."""

import math
from array import array
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from scream_ros.arrays import Array
from scream_ros.errors import ScreamError
from scream_ros.replay.bags.bag import Bag
from scream_ros.replay.clocks import JUMP, Stream
from scream_ros.replay.pairing import MOST_VALUES, Log, pair
from scream_ros.replay.progress import progress
from scream_ros.robot.channels import JOINT_STATE, Channel
from scream_ros.robot.description import Robot
from scream_ros.robot.fields import Reader, stamp_of
from scream_ros.robot.observer import Observer
from scream_ros.robot.pacing import Pacer
from scream_ros.robot.sampler import Layout, Sampler

WHOLE = (0.0, math.inf)


def read_log(
    bag: Bag | Path | str, robot: Robot, namespace: str = "", span: tuple[float, float] = WHOLE
) -> Log:
    """Return the bag's states and commands as distances from the operating point.

    `span` limits the states to those logged between two times, in seconds from the first message.
    """
    bag = bag if isinstance(bag, Bag) else Bag(bag)
    states, commands, notes = _collect(bag, robot, namespace, span)
    n, layout = robot.states, Layout(robot)
    x = states.values[:, :n]
    x[:] = robot.deviation(x)
    outside = ((x < robot.safety.low) | (x > robot.safety.high)).any(axis=1)
    if outside.all():
        raise ScreamError("safety.envelope: every state of the bag lies outside it")
    if outside.any():
        notes.append(f"{outside.sum()} states outside the envelope were dropped.")
    commands = replace(commands, values=robot.to_inputs(commands.values) - robot.u0)
    log = pair(states.where(~outside), commands, robot.dt, robot.wrap, partial=True)
    del states, commands, x

    def part(columns: slice) -> Array:
        return log.x[:, columns.start - 1 : columns.stop - 1]

    setpoint = np.nan_to_num(robot.deviation(part(layout.setpoint))) if robot.setpoint else None
    effort = (
        np.roll(robot.to_inputs(part(layout.effort)), -1, axis=0) - robot.u0
        if robot.effort
        else None
    )
    notes = [*bag.notes, *notes, *log.notes]
    log = replace(log, x=part(layout.state), setpoint=setpoint, effort=effort, notes=notes)
    _estimate(log, robot)
    return log


class _Unpaced(Pacer):
    """Keeps every state: with the whole log at hand, `pair` resamples more exactly."""

    def periods(self, time: float) -> int:
        return 1


def _collect(
    bag: Bag, robot: Robot, namespace: str, span: tuple[float, float]
) -> tuple[Stream, Stream, list[str]]:
    sampler = Sampler(robot)
    sampler.pacer = _Unpaced(robot.dt, math.inf)
    channels: dict[int | str, Channel] = {**sampler.extras, "command": robot.command}
    channels.pop("rates", None)
    channels |= {"enable": robot.enable} if robot.enable else {}
    channels |= dict(enumerate(robot.sources))  # last, for a message that also holds the effort
    roles, notes = _roles(bag, channels, namespace)
    command, enable = Reader(robot.command), Reader(robot.enable) if robot.enable else None
    enabled, disabled, sent = True, 0, [math.nan] * len(robot.command.fields)
    states, commands, joints = array("d"), array("d"), set[str]()
    for topic, now, message in _timed(bag, roles, sampler.layout.size, span):
        for role in roles[topic]:
            if isinstance(role, int):
                if not states:
                    joints.update(message.name if robot.sources[role].type == JOINT_STATE else ())
                if sampler.state(role, message, now) and now >= span[0]:
                    disabled += not enabled
                    if enabled:
                        states.extend([now, sampler.time * sampler.stamped, *sampler.row[1:]])
            elif role == "command":
                if command.read(message, sent):
                    commands.extend([now, stamp_of(message), *sent])
            elif role == "enable" and enable:
                enabled = bool(enable.vector(message)[0]) != robot.enable_inverted
            else:
                sampler.extra(role, message, now)
    if not states:
        why = " ".join(bag.notes) if bag.notes and not joints else _why(sampler, joints, disabled)
        raise ScreamError(f"{bag.path} has no usable state: {why}")
    if sampler.skipped:
        notes.append(f"{sampler.skipped} states were dropped because they are not finite.")
    if disabled:
        notes.append(f"{disabled} states were dropped because the robot was not enabled.")
    return _stream(states, sampler.layout.size - 1), _stream(commands, len(sent)), notes


def _why(sampler: Sampler, joints: set[str], disabled: int) -> str:
    """Why no state was found."""
    named = [source.joint(path) for source in sampler.robot.sources for path in source.fields]
    if absent := sorted({joint[0] for joint in named if joint} - joints):
        return (
            f"it lacks the joint {', '.join(absent)}; it has {', '.join(sorted(joints)) or 'none'}"
        )
    if sampler.skipped:
        return "in every message a field is missing or not finite"
    return "the robot is never enabled" if disabled else "none is whole within the chosen times"


def _roles(
    bag: Bag, channels: dict[int | str, Channel], namespace: str
) -> tuple[dict[str, list[int | str]], list[str]]:
    """What each topic is read for. A bag may lack the setpoint, effort and enable topics."""
    roles: dict[str, list[int | str]] = {}
    namespace = namespace or bag.namespace(channels[0].topic)
    notes = [f"The robot's topics were read in the namespace {namespace}."] if namespace else []
    for role, channel in channels.items():
        try:
            topic = bag.find(channel.topic, namespace)
        except ScreamError:
            if isinstance(role, int) or role == "command":
                raise
            notes.append(f"The bag has no {role} topic {channel.bag_topic}, so that is left out.")
            continue
        roles.setdefault(topic.name, []).append(role)
    return roles, notes


def _timed(
    bag: Bag, topics: dict[str, Any], width: int, span: tuple[float, float]
) -> Iterator[tuple[str, float, Any]]:
    """Yield the messages with log times in seconds from the first, which never jump back."""
    total = sum(bag.topics[name].count for name in topics)
    if span == WHOLE and total * width > 3 * MOST_VALUES:
        raise ScreamError(f"{total:,} messages are too many: choose a part with --start and --end")
    last = dict.fromkeys(topics, -math.inf)
    origin = None
    for topic, time, message in progress("reading", total, bag.messages(topics)):
        origin = time if origin is None else origin
        now = (time - origin) / 1e9
        if now < last[topic] - 0.05:
            now = max(last.values()) + JUMP
            origin = time - round(now * 1e9)
        now = last[topic] = max(now, last[topic])
        if now <= span[1]:
            yield topic, now, message
        elif min(last.values()) > span[1]:
            return


def _stream(rows: "array[float]", width: int) -> Stream:
    table = np.asarray(rows).reshape(-1, 2 + width)
    return Stream(table[:, 0].copy(), table[:, 2:], table[:, 1].copy())


def _estimate(log: Log, robot: Robot) -> None:
    """Fill in what no sensor measured, and filter declared noise, as the node would."""
    missing = [name for name, column in zip(robot.names, log.x.T) if np.isnan(column).any()]
    if missing:
        log.notes.append(f"These states are missing, and were estimated: {', '.join(missing)}.")
    if not (missing or robot.noise.any()):
        return
    observer = Observer(robot)
    starts = {rows.start for rows in log.runs}
    periods = np.maximum(1, np.rint(np.diff(log.time, prepend=0) / log.dt)).astype(int)
    follows = np.ones(len(periods), bool)
    follows[[rows.start for rows in log.segments]] = False
    for t in progress("estimating", len(periods), range(len(periods))):
        count = 1 if follows[t] else 0 if t in starts or periods[t] == 1 else periods[t]
        log.x[t] = observer.estimate(log.x[t].copy(), count)
        observer.advance(log.u[t])
