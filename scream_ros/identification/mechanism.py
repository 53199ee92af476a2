"""Linearise a tree of rigid links at rest: M q'' + D q' + S (q - q0) = select (u - u0).

The Coriolis terms are quadratic in q', and drop out at rest. S is the slope of gravity's torque.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from scream_ros.arrays import Array
from scream_ros.errors import ScreamError
from scream_ros.identification.urdf import Joint
from scream_ros.models.system import MAX_STATES, LinearSystem

GRAVITY = (0.0, 0.0, -9.81)
ROUNDING = 0.02  # a passive joint this near to its balance is put there: 3.14 means π


@dataclass(frozen=True)
class Linearisation:
    """The state is the positions of `joints`, then their rates; the inputs are efforts."""

    system: LinearSystem
    joints: list[Joint]
    actuated: list[Joint]
    pose: Array
    holding: Array
    inertia: Array  # that each actuator feels, with the other joints free


def linearise(
    tree: Sequence[Joint],
    dt: float,
    joints: Sequence[str] | None = None,
    actuated: Sequence[str] | None = None,
    pose: Mapping[str, float] | None = None,
    gravity: Sequence[float] = GRAVITY,
) -> Linearisation:
    """Joints that are not among `joints` are locked at their place in `pose` (zero by default)."""
    movable = {joint.name: joint for joint in tree if joint.kind != "fixed" and not joint.mimic}
    if not movable:
        raise ScreamError("has no joint that moves")
    free = _named("joints", joints or list(movable), movable)
    if 2 * len(free) > MAX_STATES:
        raise ScreamError(f"joints: at most {MAX_STATES // 2} are supported, not {len(free)}")
    guess = [j for j in free if j.commanded] or [j for j in free if j.effort] or free
    driven = _named("actuated", actuated, {j.name: j for j in free}) if actuated else guess
    place = dict.fromkeys(movable, 0.0) | dict(pose or {})
    for joint in _named("pose", list(place), movable):
        if not joint.travel[0] <= place[joint.name] <= joint.travel[1]:
            raise ScreamError(
                f"pose: {joint.name}={place[joint.name]:g} is outside that joint's limits, "
                f"{joint.travel[0]:g} to {joint.travel[1]:g}"
            )
    names = [joint.name for joint in free]
    select = np.eye(len(free))[:, [names.index(joint.name) for joint in driven]]

    def at(q: Array) -> tuple[Array, Array, Array]:
        return dynamics(tree, names, place | dict(zip(names, q, strict=True)), gravity)

    def stiffness(q: Array) -> Array:
        return np.array([at(q + h)[2] - at(q - h)[2] for h in 1e-5 * np.eye(len(q))]).T / 2e-5

    q = np.array([place[name] for name in names])
    passive = np.flatnonzero(~select.any(axis=1))
    M, _, load = at(q)
    if not np.linalg.eigvalsh(M)[0] > 1e-12 * np.trace(M):
        light = names[np.abs(np.linalg.eigh(M)[1][:, 0]).argmax()]
        raise ScreamError(f"joint {light!r} moves no mass: give its link an <inertial>")
    if passive.size:
        slope = stiffness(q)[np.ix_(passive, passive)]
        shift = np.linalg.lstsq(slope, load[passive], rcond=1e-6)[0]
        q[passive] -= np.clip(shift, -ROUNDING, ROUNDING)
        falling = np.abs(at(q)[2][passive]) / np.diag(M)[passive]
        if not falling.max() < 1e-3:
            worst = passive[falling.argmax()]
            raise ScreamError(
                f"pose: is no equilibrium: gravity loads {names[worst]!r} with "
                f"{load[worst]:.3g}, and it is not actuated; actuate it, or balance the pose"
            )
    M, D, load = at(q)
    inverse, zero = np.linalg.inv(M), np.zeros_like(M)
    A = np.block([[zero, np.eye(len(q))], [-inverse @ stiffness(q), -inverse @ D]])
    system = LinearSystem.from_continuous(A, np.vstack([0 * select, inverse @ select]), dt)
    holding = np.round(load @ select, 9) + 0.0
    for joint, effort in zip(driven, holding, strict=True):
        if joint.effort and not abs(effort) < joint.effort:
            raise ScreamError(
                f"pose: holding it takes {abs(effort):.4g} of {joint.name!r}, "
                f"whose limit is {joint.effort:g}"
            )
    return Linearisation(system, free, driven, q, holding, 1 / (np.diag(inverse) @ select))


def dynamics(
    tree: Sequence[Joint], names: list[str], place: Mapping[str, float], gravity: Sequence[float]
) -> tuple[Array, Array, Array]:
    """The mass matrix, the damping and the efforts against gravity, of the joints `names`."""
    size = len(names)
    M, D, load = np.zeros((size, size)), np.zeros((size, size)), np.zeros(size)
    # Each link's pose, and per unit of each joint's rate, its spin and its speed at the origin.
    links = {tree[0].parent: (np.eye(4), np.zeros((size, 3)), np.zeros((size, 3)))}
    for joint in tree:
        frame, spin, speed = links[joint.parent]
        frame = frame @ joint.origin
        if joint.kind != "fixed":
            leader, ratio, offset = joint.mimic or (joint.name, 1.0, 0.0)
            if leader not in place:
                raise ScreamError(f"joint {joint.name!r} mimics {leader!r}, which is no free joint")
            share = ratio * np.array([[name == leader] for name in names])
            axis, motion = frame[:3, :3] @ joint.axis, np.eye(4)
            travel = (ratio * place[leader] + offset) * joint.axis
            if joint.kind == "prismatic":
                motion[:3, 3], speed = travel, speed + share * axis
            else:
                motion[:3, :3] = Rotation.from_rotvec(travel).as_matrix()
                spin, speed = spin + share * axis, speed + share * np.cross(frame[:3, 3], axis)
            frame = frame @ motion
            D += joint.damping * share @ share.T
        links[joint.child] = frame, spin, speed
        moving = speed + np.cross(spin, frame[:3, :3] @ joint.centre + frame[:3, 3])
        turning = spin @ frame[:3, :3]
        M += joint.mass * moving @ moving.T + turning @ joint.inertia @ turning.T
        load -= joint.mass * moving @ np.asarray(gravity)
    return M, D, load


def _named(setting: str, names: Sequence[str], joints: Mapping[str, Joint]) -> list[Joint]:
    for name in names:
        if name not in joints:
            raise ScreamError(f"{setting}: {name!r} is not one of {', '.join(joints)}")
        if names.count(name) > 1:
            raise ScreamError(f"{setting}: {name!r} is given twice")
    return [joints[name] for name in names]
