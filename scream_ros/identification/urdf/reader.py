"""Read the links and joints of a URDF. Shapes and meshes are not needed, and not read."""

import math
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from xml.etree.ElementTree import Element

import numpy as np
from scipy.spatial.transform import Rotation

from scream_ros.arrays import Array
from scream_ros.errors import ScreamError
from scream_ros.identification.urdf.markup import parse

MOST_BYTES = 20_000_000
ONE_AXIS = ("revolute", "continuous", "prismatic")
KINDS = (*ONE_AXIS, "fixed", "floating", "planar")
INTERFACES = ("position", "velocity", "effort")
EXPAND = "expand xacro first: xacro FILE > robot.urdf"

Range = tuple[float, float]


@dataclass(frozen=True, eq=False)
class Joint:
    """A joint and the link that it carries. Poses are 4 × 4 transforms."""

    name: str
    kind: str
    parent: str
    child: str
    origin: Array  # in the parent link
    axis: Array
    damping: float
    limits: dict[str, Range]  # for each of INTERFACES; infinite where there is none
    mimic: tuple[str, float, float] | None  # the leading joint, a multiplier and an offset
    interfaces: frozenset[str]  # that it takes commands on; "" for a transmission that names none
    mass: float
    centre: Array  # of mass, in the link
    inertia: Array  # about the centre, along the link's axes


def read_urdf(path: Path) -> list[Joint]:
    """The joints, each after the one that carries it. The root link is taken as fixed."""
    if path.stat().st_size > MOST_BYTES:
        raise ScreamError(f"larger than the limit of {MOST_BYTES // 10**6} MB")
    robot = parse(path.read_bytes()).find("robot")
    if robot is None:
        raise ScreamError("not a URDF: it has no <robot> element")
    if any(element.tag.startswith("xacro:") for element in robot.iter()):
        raise ScreamError(f"holds xacro macros; {EXPAND}")
    links, commands = _by_name(robot, "link"), _commands(robot)
    joints = [_joint(e, links, commands[name]) for name, e in _by_name(robot, "joint").items()]
    carried = defaultdict(list)
    for joint in joints:
        carried[joint.parent].append(joint)
    children = {joint.child for joint in joints}
    roots = [name for name in links if name not in children]
    ordered = list(carried[roots[0]]) if len(roots) == 1 and len(children) == len(joints) else []
    for joint in ordered:  # grows as the tree is walked
        ordered.extend(carried[joint.child])
    if len(roots) != 1 or len(ordered) != len(joints):
        raise ScreamError("its links must form one tree, with a single root and no loop")
    return ordered


def _by_name(robot: Element, tag: str) -> dict[str, Element]:
    named: dict[str, Element] = {}
    for element in robot.findall(tag):
        if named.setdefault(name := element.get("name", ""), element) is not element:
            raise ScreamError(f"two {tag}s are named {name!r}")
    return named


def _commands(robot: Element) -> dict[str, dict[str, Range]]:
    """By joint, its command interfaces with their own bounds.

    ROS 1 named them in transmissions, which count only where there is no <ros2_control>.
    """
    commands: dict[str, dict[str, Range]] = defaultdict(dict)
    for joint in robot.findall("ros2_control/joint"):
        for interface in joint.findall("command_interface"):
            bounds = _bound(joint, interface, "min"), _bound(joint, interface, "max")
            commands[joint.get("name", "")][interface.get("name", "")] = bounds
    for transmission in [] if commands else robot.findall("transmission"):
        named = " ".join(e.text or "" for e in transmission.iter("hardwareInterface")).lower()
        kinds = [kind for kind in INTERFACES if kind in named] or [""]
        for joint in transmission.findall("joint"):
            commands[joint.get("name", "")] |= dict.fromkeys(kinds, (-math.inf, math.inf))
    return commands


def _bound(joint: Element, interface: Element, end: str) -> float:
    text = interface.findtext(f"param[@name='{end}']", "").strip()
    unbounded = -math.inf if end == "min" else math.inf
    where = f"joint {joint.get('name')!r}: the {end} of its {interface.get('name')} interface, "
    return float(_read(where, text, 1, infinite=True)[0]) if text else unbounded


def _joint(element: Element, links: dict[str, Element], commands: dict[str, Range]) -> Joint:
    name, kind = element.get("name", ""), element.get("type", "")
    if kind not in KINDS:
        raise ScreamError(f"joint {name!r} is of type {kind!r}, not one of {', '.join(KINDS)}")
    parent, child = (_text(element, end, "link", "") for end in ("parent", "child"))
    for end in (parent, child):
        if end not in links:
            raise ScreamError(f"joint {name!r} names the link {end!r}, which is not defined")
    axis = _numbers(element, "axis", "xyz", "1 0 0") if kind in ONE_AXIS else np.eye(3)[0]
    if not axis.any():
        raise ScreamError(f"joint {name!r} has an axis of length zero")
    leader = _text(element, "mimic", "joint", "")
    follows = _number(element, "mimic", "multiplier", "1"), _number(element, "mimic", "offset")
    link = links[child]
    frame = _pose(link, "inertial/origin")
    entries = ("xx", "xy", "xz", "xy", "yy", "yz", "xz", "yz", "zz")
    inertia = np.array([_number(link, "inertial/inertia", f"i{entry}") for entry in entries])
    return Joint(
        name=name,
        kind=kind,
        parent=parent,
        child=child,
        origin=_pose(element, "origin"),
        axis=axis / np.linalg.norm(axis),
        damping=_number(element, "dynamics", "damping"),
        limits=_limits(element, commands),
        mimic=(leader, *follows) if leader else None,
        interfaces=frozenset(commands),
        mass=_number(link, "inertial/mass", "value"),
        centre=frame[:3, 3],
        inertia=frame[:3, :3] @ inertia.reshape(3, 3) @ frame[:3, :3].T,
    )


def _limits(joint: Element, commands: dict[str, Range]) -> dict[str, Range]:
    """The tightest of <limit>, the soft limits and the command interfaces' own bounds.

    CAD exporters write zeros for limits that nobody filled in, so an empty range counts as none.
    """
    hard = [_number(joint, "limit", end) for end in ("lower", "upper")]
    soft = [_number(joint, "safety_controller", f"soft_{end}_limit") for end in ("lower", "upper")]
    speed, effort = _number(joint, "limit", "velocity"), _number(joint, "limit", "effort")
    declared = {
        "position": [] if joint.get("type") == "continuous" else [hard, soft],
        "velocity": [[-speed, speed]],
        "effort": [[-effort, effort]],
    }
    limits = {}
    for interface, ranges in declared.items():
        given = [(low, high) for low, high in ranges if low < high]
        lows, highs = zip(commands.get(interface, (-math.inf, math.inf)), *given)
        limits[interface] = max(lows), min(highs)
    return limits


def _pose(owner: Element, where: str) -> Array:
    pose = np.eye(4)
    turn = Rotation.from_euler("xyz", _numbers(owner, where, "rpy", "0 0 0"))
    if (quaternion := _numbers(owner, where, "quat_xyzw", "0 0 0 0")).any():  # URDF 1.1
        turn = Rotation.from_quat(quaternion)
    pose[:3, :3] = turn.as_matrix()
    pose[:3, 3] = _numbers(owner, where, "xyz", "0 0 0")
    return pose


def _text(owner: Element, where: str, attribute: str, default: str) -> str:
    element = owner.find(where)
    return default if element is None else element.get(attribute, default)


def _number(owner: Element, where: str, attribute: str, default: str = "0") -> float:
    return float(_numbers(owner, where, attribute, default)[0])


def _numbers(owner: Element, where: str, attribute: str, default: str) -> Array:
    """As many numbers as `default` has."""
    place = f"{owner.tag} {owner.get('name')!r}: {where} {attribute}="
    text = _text(owner, where, attribute, default)
    return _read(place, text, len(default.split()), infinite=where == "limit")


def _read(place: str, text: str, count: int, infinite: bool) -> Array:
    try:
        values = np.array(text.split(), dtype=float)
    except ValueError:
        values = np.zeros(0)
    if len(values) != count or not (~np.isnan(values) if infinite else np.isfinite(values)).all():
        wanted = "a number" if count == 1 else f"{count} numbers"
        raise ScreamError(f"{place}{text!r} must be {wanted}{f'; {EXPAND}' if '$' in text else ''}")
    return values
