"""Linearise a tree of rigid links at rest: M q'' + D q' + S (q - q0) = select (u - u0).

The Coriolis terms are quadratic in q', and drop out at rest. S is the slope of gravity's torque.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from scream_ros.arrays import Array
from scream_ros.errors import ScreamError
from scream_ros.identification.urdf.actuation import Actuation, named
from scream_ros.identification.urdf.reader import ONE_AXIS, Joint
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
    M: Array
    select: Array  # joints × actuators


def linearise(
    tree: Sequence[Joint],
    actuation: Actuation,
    dt: float,
    pose: Mapping[str, float] | None = None,
    gravity: Sequence[float] = GRAVITY,
) -> Linearisation:
    """Joints that are not in the state are locked at their place in `pose`."""
    free, driven = actuation.free, actuation.driven
    if 2 * len(free) > MAX_STATES:
        raise ScreamError(f"joints: at most {MAX_STATES // 2} are supported, not {len(free)}")
    movable = {joint.name: joint for joint in tree if joint.kind in ONE_AXIS and not joint.mimic}
    place = {name: _home(joint) for name, joint in movable.items()} | dict(pose or {})
    for joint in named("pose", list(place), movable):
        low, high = joint.limits["position"]
        if not low <= place[joint.name] <= high:
            raise ScreamError(
                f"pose: {joint.name}={place[joint.name]:g} is outside that joint's limits, "
                f"{low:g} to {high:g}"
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
        low, high = joint.limits["effort"]
        if not low < effort < high:
            raise ScreamError(
                f"pose: holding it takes {effort:.4g} of {joint.name!r}, "
                f"whose limit is {high if effort >= high else low:g}"
            )
    if passive.size and (loose := [names[i] for i in _unreached(system) if i in passive]):
        motors = ", ".join(joint.name for joint in driven)
        rest = ",".join(name for name in names if name not in loose)
        raise ScreamError(
            f"cannot be stabilised: no effort on {motors} brings back {', '.join(loose)}; "
            f"lock what does not matter with --joints {rest}"
        )
    return Linearisation(system, free, driven, q, holding, M, select)


def _home(joint: Joint) -> float:
    """Zero, or the middle of a range that leaves zero out."""
    low, high = joint.limits["position"]
    return (low + high) / 2 if high - low < np.inf and not low <= 0 <= high else 0.0


def _unreached(system: LinearSystem) -> list[int]:
    """The joints that take part in a mode that neither decays nor answers to the inputs.

    Such a mode has wᵀ[A − λI, B] = 0 with |λ| ≥ 1 (the Popov–Belevitch–Hautus test).
    """
    n, share = system.states, np.zeros(system.states)
    poles = np.linalg.eigvals(system.A)
    inputs = system.B / np.linalg.norm(system.B, axis=0)
    for pole in {1, *poles[np.abs(poles) > 1 - 1e-9]}:  # a double pole at 1 is computed poorly
        left, sizes, _ = np.linalg.svd(np.hstack([system.A - pole * np.eye(n), inputs]))
        share += np.linalg.norm(left[:, sizes < 1e-8 * system.dt], axis=1)
    return np.flatnonzero(share.reshape(2, -1).max(axis=0) > 1e-4).tolist()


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
        if joint.kind in ONE_AXIS:
            leader, ratio, offset = _gearing(joint, tree)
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


def _gearing(joint: Joint, tree: Sequence[Joint]) -> tuple[str, float, float]:
    """Follow a chain of mimic joints: this joint stands at ratio · leader + offset."""
    leader, ratio, offset = joint, 1.0, 0.0
    for _ in tree:
        if not leader.mimic:
            return leader.name, ratio, offset
        name, multiplier, shift = leader.mimic
        ratio, offset = ratio * multiplier, offset + ratio * shift
        leader = next((j for j in tree if j.name == name and j.kind in ONE_AXIS), joint)
    raise ScreamError(f"joint {joint.name!r} mimics no joint that moves by itself")
