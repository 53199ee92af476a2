"""Read the links and joints of a URDF. Shapes and meshes are not needed, and not read."""

from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import numpy as np
from scipy.spatial.transform import Rotation

from scream_ros.arrays import Array
from scream_ros.errors import ScreamError

MOST_BYTES = 20_000_000
KINDS = ("revolute", "continuous", "prismatic", "fixed")


@dataclass(frozen=True)
class Joint:
    """A joint and the link that it carries. Poses are 4 × 4 transforms."""

    name: str
    kind: str
    parent: str
    child: str
    origin: Array  # in the parent link
    axis: Array
    damping: float
    effort: float  # the limit; 0 if there is none
    travel: tuple[float, float]
    mimic: tuple[str, float, float] | None  # the leading joint, a multiplier and an offset
    commanded: bool  # named by a transmission, or given a command interface
    mass: float
    centre: Array  # of mass, in the link
    inertia: Array  # about the centre, along the link's axes


def read_urdf(path: Path) -> list[Joint]:
    """The joints, each after the one that carries it. The root link is taken as fixed."""
    if path.stat().st_size > MOST_BYTES:
        raise ScreamError(f"larger than the limit of {MOST_BYTES // 10**6} MB")
    try:
        robot = ElementTree.parse(path).getroot()
    except ElementTree.ParseError as error:
        raise ScreamError(f"not XML: {error}") from error
    if robot.tag != "robot":
        raise ScreamError(f"not a URDF: it starts with <{robot.tag}>, not <robot>")
    if any("xacro" in element.tag for element in robot.iter()):
        raise ScreamError("holds xacro macros; expand them first: xacro FILE > robot.urdf")
    links = {link.get("name"): link for link in robot.findall("link")}
    commanded = {
        joint.get("name")
        for where in ("transmission/joint", "ros2_control/joint[command_interface]")
        for joint in robot.findall(where)
    }
    joints = [_joint(element, links, commanded) for element in robot.findall("joint")]
    children = {joint.child for joint in joints}
    carriers = [name for name in links if name not in children]
    if len(carriers) != 1 or len(children) != len(joints):
        raise ScreamError("its links must form one tree, with a single root and no loop")
    ordered = []
    for link in carriers:  # grows as the tree is walked
        carried = [joint for joint in joints if joint.parent == link]
        ordered += carried
        carriers += [joint.child for joint in carried]
    if len({joint.name for joint in ordered}) != len(joints):
        raise ScreamError("two joints have the same name, or some joints form a loop")
    return ordered


def _joint(element: Element, links: dict[str | None, Element], commanded: set[str | None]) -> Joint:
    name, kind = element.get("name", ""), element.get("type", "")
    if kind not in KINDS:
        raise ScreamError(f"joint {name!r} is of type {kind!r}; supported are {', '.join(KINDS)}")
    parent, child = (_text(element, end, "link", "") for end in ("parent", "child"))
    for end in (parent, child):
        if end not in links:
            raise ScreamError(f"joint {name!r} names the link {end!r}, which is not defined")
    axis = _numbers(element, "axis", "xyz", "1 0 0")
    if kind != "fixed" and not axis.any():
        raise ScreamError(f"joint {name!r} has an axis of length zero")
    low, high = (_number(element, "limit", end) for end in ("lower", "upper"))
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
        axis=axis / (np.linalg.norm(axis) or 1),
        damping=_number(element, "dynamics", "damping"),
        effort=max(_number(element, "limit", "effort"), 0),
        travel=(low, high) if kind != "continuous" and low < high else (-np.inf, np.inf),
        mimic=(leader, *follows) if leader else None,
        commanded=name in commanded,
        mass=_number(link, "inertial/mass", "value"),
        centre=frame[:3, 3],
        inertia=frame[:3, :3] @ inertia.reshape(3, 3) @ frame[:3, :3].T,
    )


def _pose(owner: Element, where: str) -> Array:
    pose = np.eye(4)
    pose[:3, :3] = Rotation.from_euler("xyz", _numbers(owner, where, "rpy", "0 0 0")).as_matrix()
    pose[:3, 3] = _numbers(owner, where, "xyz", "0 0 0")
    return pose


def _text(owner: Element, where: str, attribute: str, default: str) -> str:
    element = owner.find(where)
    return default if element is None else element.get(attribute, default)


def _number(owner: Element, where: str, attribute: str, default: str = "0") -> float:
    return float(_numbers(owner, where, attribute, default)[0])


def _numbers(owner: Element, where: str, attribute: str, default: str) -> Array:
    """As many numbers as `default` has."""
    text, count = _text(owner, where, attribute, default), len(default.split())
    try:
        values = np.array(text.split(), dtype=float)
    except ValueError:
        values = np.zeros(0)
    if len(values) != count or not np.isfinite(values).all():
        hint = "; expand xacro first: xacro FILE > robot.urdf" if "$" in text else ""
        raise ScreamError(
            f"{owner.tag} {owner.get('name')!r}: {where} {attribute}={text!r} "
            f"must be {'a number' if count == 1 else 'three numbers'}{hint}"
        )
    return values
