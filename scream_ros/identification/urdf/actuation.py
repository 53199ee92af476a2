"""Which joints of a URDF a robot file commands, and through which interface."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from scream_ros.errors import ScreamError
from scream_ros.identification.urdf.reader import INTERFACES, ONE_AXIS, Joint
from scream_ros.models.system import MAX_INPUTS

SERVOS = frozenset({"position", "velocity"})


@dataclass(frozen=True)
class Actuation:
    interface: str  # one of INTERFACES
    driven: list[Joint]  # in the command's order
    reason: str  # why those were taken
    free: list[Joint]  # the state's joints
    left_out: list[Joint]


def choose(
    tree: Sequence[Joint],
    joints: Sequence[str] | None = None,
    actuated: Sequence[str] | None = None,
    interface: str | None = None,
) -> Actuation:
    """Fill in what the user left open.

    One file commands one kind of interface: the one that most joints offer, and in a tie the
    first of INTERFACES, which leaves the most to the robot's own servos.
    """
    movable = {joint.name: joint for joint in tree if joint.kind in ONE_AXIS and not joint.mimic}
    if not movable:
        _refuse_several_axes(tree)
        raise ScreamError("has no joint that moves")
    free = named("joints", joints or list(movable), movable)
    asked = named("actuated", actuated or [], {joint.name: joint for joint in free})
    interface = interface or _commonest(asked or free, all_must_have_it=bool(asked))
    candidates = {
        "they were named": asked,
        f"they have {interface} interfaces": [j for j in free if interface in j.interfaces],
        "they have a transmission or a command interface": [j for j in free if j.interfaces],
        "they have an effort limit": [j for j in free if j.limits["effort"][1] < math.inf],
        "the URDF marks none": free,
    }
    reason, driven = next(entry for entry in candidates.items() if entry[1])
    if len(driven) > MAX_INPUTS:
        raise ScreamError(
            f"has {len(driven)} actuated joints, and a robot file takes {MAX_INPUTS}: "
            "choose some with --joints"
        )
    for joint in driven:
        if not joint.limits[interface][0] < joint.limits[interface][1]:
            raise ScreamError(f"joint {joint.name!r}: its {interface} limits leave no range")
    if interface != "effort":
        free = driven
    elif not joints:
        _refuse_several_axes(tree)
        free = [j for j in free if j in driven or not j.interfaces & SERVOS]  # a servo holds those
    left_out = [j for j in tree if j.kind != "fixed" and not j.mimic and j not in free]
    return Actuation(interface, driven, reason, free, left_out)


def _commonest(joints: Sequence[Joint], all_must_have_it: bool) -> str:
    counts = {kind: sum(kind in joint.interfaces for joint in joints) for kind in INTERFACES}
    interface = max(counts, key=counts.__getitem__) if any(counts.values()) else "effort"
    for joint in joints if all_must_have_it else []:
        if joint.interfaces & set(INTERFACES) and interface not in joint.interfaces:
            raise ScreamError(
                f"actuated: {joint.name!r} has no {interface} interface, as the others do; "
                "write one file for each kind of interface"
            )
    return interface


def _refuse_several_axes(tree: Sequence[Joint]) -> None:
    for joint in tree:
        if joint.kind not in (*ONE_AXIS, "fixed"):
            raise ScreamError(
                f"joint {joint.name!r} is of type {joint.kind!r}, which cannot be modelled; "
                "to lock it, name the others with --joints"
            )


def named(setting: str, names: Sequence[str], joints: Mapping[str, Joint]) -> list[Joint]:
    for name in names:
        if name not in joints:
            raise ScreamError(f"{setting}: {name!r} is not one of {', '.join(joints)}")
        if names.count(name) > 1:
            raise ScreamError(f"{setting}: {name!r} is given twice")
    return [joints[name] for name in names]
