"""Find a reference in a bag that a measured state follows.

A state y follows a reference r if, for some lag, the mean of |y(t + lag) − r(t)| is well below
what it would be for a robot that stood still. Unlike squares, that mean forgives a collision. No
gain or offset is fitted, so a force or a duty cycle does not pass for a reference.
"""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.optimize import linear_sum_assignment

from scream_ros.arrays import Array
from scream_ros.bags.bag import Bag
from scream_ros.bags.decoding import UNDECODABLE, decoder
from scream_ros.config.channels import JOINT_STATE, Channel
from scream_ros.config.trajectory import TRAJECTORY
from scream_ros.replay.survey import Survey
from scream_ros.runtime.fields import Reader

COMMAND_NAMES = re.compile(r"cmd|command|(\b|_)ref(\b|_|erence)|setpoint|target|desired")
LAGS = np.append(0, np.geomspace(0.01, 1.5, 23))  # s
MOST_ERROR = 0.6  # of the error of a robot that stands still
FEWEST_REFERENCES = 5
MOST_STATES, MOST_REFERENCES = 20_000, 1_000  # of a longer topic, every n-th is read

_POSE = re.compile(r"(pose\.)*(position\.[xyz])")
_TWIST = re.compile(r"(twist\.)*((linear|angular)\.[xyz])")
_UNNAMED = re.compile(r"data(\.\d+)?|values\.\d+")
_ARRAYS = re.compile(r"std_msgs/msg/Float\d\d(MultiArray)?|control_msgs/msg/MultiDOFCommand")
_SPATIAL = re.compile(r"nav_msgs/msg/Odometry|geometry_msgs/msg/(Pose|Twist)\w*")


@dataclass(frozen=True)
class Following:
    """Lists and arrays have one entry for each axis."""

    state: Survey
    reference: Survey
    measured: list[str]  # the state's fields
    wanted: list[str]  # the reference's
    speeds: bool
    lag: float
    miss: float  # the error at no lag, as a share of that of a robot that stands still
    error: Array  # that 95% of the references stay within
    travel: Array  # the reference's range

    @property
    def constants(self) -> dict[str, Any]:
        """The names that a command of the reference's type must carry."""
        names = getattr(self.reference.first[0], "dof_names", None)
        return {"dof_names": list(names)} if names else {}


@dataclass(frozen=True)
class _Signals:
    topic: Survey
    times: Array
    columns: dict[str, Array]  # by field path; NaN where a message lacks the field


def find_following(bag: Bag, surveys: list[Survey]) -> Following | None:
    """Return the pair with the most axes; of several stages, the one nearest to the driver."""
    usable = [found for found in surveys if found.first and not found.problem]
    references = [found for found in usable if _could_lead(found)]
    states = [s for s in usable if s.period and _could_follow(s)] if references else []
    signals = _read(bag, states, references) if states else {}
    pairs = [
        found
        for state in states
        for reference in references
        for speeds in (False, True)
        if (found := _compare(signals[state.topic.name], signals[reference.topic.name], speeds))
    ]
    return min(pairs, key=lambda found: (-len(found.wanted), found.miss), default=None)


def _could_lead(found: Survey) -> bool:
    """Two estimates of one state follow each other too, so the topic's name must tell."""
    kind = found.topic.type
    known = kind == JOINT_STATE or _ARRAYS.fullmatch(kind) or _SPATIAL.fullmatch(kind)
    return kind == TRAJECTORY or bool(known and COMMAND_NAMES.search(found.topic.name))


def _could_follow(found: Survey) -> bool:
    known = found.topic.type == JOINT_STATE or _SPATIAL.fullmatch(found.topic.type)
    return bool(known) and not COMMAND_NAMES.search(found.topic.name)


def _read(bag: Bag, states: list[Survey], references: list[Survey]) -> dict[str, _Signals]:
    """Times are those of the log, the one clock that stamped and unstamped topics share."""
    topics = {found.topic.name: found for found in states + references}
    strides = {s.topic.name: math.ceil(len(s.times) / MOST_STATES) for s in states}
    strides |= {r.topic.name: math.ceil(len(r.times) / MOST_REFERENCES) for r in references}
    decoders = {name: decoder(found.topic) for name, found in topics.items()}
    messages: dict[str, list[tuple[float, Any]]] = defaultdict(list)
    seen: Counter[str] = Counter()
    for name, time, data in bag.raw(topics):
        if seen[name] % strides[name] == 0:
            with suppress(*UNDECODABLE):
                messages[name].append((time / 1e9, decoders[name](data)))
        seen[name] += 1
    return {name: _signals(found, messages[name]) for name, found in topics.items()}


def _signals(found: Survey, messages: list[tuple[float, Any]]) -> _Signals:
    messages = sorted(messages, key=lambda entry: entry[0])
    if found.topic.type == TRAJECTORY:
        joints = list(dict.fromkeys(name for _, m in messages for name in m.joint_names))
        paths, rows = [f"{joint}.position" for joint in joints], list(_points(messages, joints))
    else:
        paths = [f"{j}.{quantity}" for j in found.joints for quantity in ("position", "velocity")]
        paths = paths or [path for path in found.fields if _axis(path) or _UNNAMED.fullmatch(path)]
        reader = Reader(Channel(found.topic.name, found.topic.type, tuple(paths)))
        rows = [[time, *reader.vector(message)] for time, message in messages]
    times, *columns = np.reshape(rows, (-1, 1 + len(paths))).T
    present = {path: column for path, column in zip(paths, columns) if np.isfinite(column).any()}
    return _Signals(found, times, present)


def _points(messages: list[tuple[float, Any]], joints: list[str]) -> Iterator[list[float]]:
    """The time and positions of each point, unless the next trajectory came before it was due."""
    ends = [time for time, _ in messages[1:]] + [math.inf]
    for (start, message), end in zip(messages, ends):
        for index, point in enumerate(message.points):
            due = start + point.time_from_start.sec + 1e-9 * point.time_from_start.nanosec
            if due <= end or len(message.points) == index + 1 == 1:  # a stream of single points
                positions = dict(zip(message.joint_names, point.positions))
                yield [due, *(positions.get(joint, math.nan) for joint in joints)]


def _axis(path: str) -> tuple[str, bool] | None:
    """The name that state and reference share for this field, and whether it is a speed."""
    if match := _POSE.fullmatch(path) or _TWIST.fullmatch(path):
        return match[2], match.re is _TWIST
    joint, _, quantity = path.rpartition(".")
    return (joint, quantity == "velocity") if quantity in ("position", "velocity") else None


def _compare(state: _Signals, reference: _Signals, speeds: bool) -> Following | None:
    inside = (reference.times >= state.times[0]) & (reference.times <= state.times[-1])
    if inside.sum() < FEWEST_REFERENCES:
        return None
    wanted = {path: column[inside] for path, column in reference.columns.items()}
    wanted = {path: column for path, column in wanted.items() if np.isfinite(column).any()}
    later = reference.times[inside] + LAGS[:, None]
    measured = {  # lags × references
        path: np.interp(later, state.times[known], column[known])
        for path, column in state.columns.items()
        if (axis := _axis(path)) and axis[1] == speeds and (known := np.isfinite(column)).any()
    }
    pairs = _pair(measured, wanted, by_value=bool(state.topic.joints))
    if not pairs:
        return None
    r = np.array([wanted[path] for path in pairs])
    errors = np.array([measured[path] for path in pairs.values()]) - r[:, None]
    rest = np.zeros((len(r), 1)) if speeds else np.nanmedian(r, axis=1, keepdims=True)
    motion = np.nanmean(np.abs(r - rest), axis=1).sum()
    misses = np.nanmean(np.abs(errors), axis=2).sum(axis=0)
    if not misses.min() < MOST_ERROR * motion:
        return None
    return Following(
        state.topic,
        reference.topic,
        measured=list(pairs.values()),
        wanted=list(pairs),
        speeds=speeds,
        lag=float(LAGS[misses.argmin()]),
        miss=float(misses[0] / motion),
        error=np.nanquantile(np.abs(errors[:, 0]), 0.95, axis=1),
        travel=np.fmax.reduce(r - rest, 1, initial=0) - np.fmin.reduce(r - rest, 1, initial=0),
    )


def _pair(measured: dict[str, Array], wanted: dict[str, Array], by_value: bool) -> dict[str, str]:
    """For each of the reference's fields, the state's. A bare array's order is found by value."""
    unnamed = [path for path in wanted if _UNNAMED.fullmatch(path)]
    if not unnamed:
        by_axis = {_axis(path): path for path in measured}
        used = [path for path, r in wanted.items() if not _TWIST.fullmatch(path) or np.any(r)]
        return {path: by_axis[_axis(path)] for path in used if _axis(path) in by_axis}
    if not by_value or len(unnamed) > len(measured):
        return {}
    costs = [
        [np.nanmean((y - wanted[path]) ** 2, axis=1).min() for y in measured.values()]
        for path in unnamed
    ]
    return {unnamed[i]: list(measured)[j] for i, j in zip(*linear_sum_assignment(costs))}
