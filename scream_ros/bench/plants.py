"""Plants for the benchmarks: the cart-pole, and others as unlike it as possible."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from scream_ros.arrays import Array
from scream_ros.models.system import LinearSystem
from scream_ros.simulation.plants import CartPole, LinearPlant

GRAVITY = 9.81


@dataclass(frozen=True)
class Problem:
    """A plant with its cost, and the options that every controller of it gets."""

    plant: LinearPlant
    Q: Array
    R: Array
    options: dict[str, Any] = field(default_factory=dict)


def cartpole(dt: float = 0.01, scale: ArrayLike = 1.0) -> Problem:
    """`scale` multiplies the cart's mass, the bob's mass and the pole's length."""
    plant = CartPole(*np.multiply([1.0, 0.2, 0.5], scale)).linear(dt)
    return Problem(plant, np.diag([100.0, 100, 1, 1]), np.diag([0.01]), {"u_max": 40.0})


def arm(links: int = 2, dt: float = 0.01, scale: ArrayLike = 1.0) -> Problem:
    """An upright chain of point masses (1 kg, 0.5 m apart) with a motor in every joint.

    `scale` multiplies the masses and then the lengths. The channels are a push on the tip,
    and a torque on the first joint.
    """
    masses, lengths = np.multiply(np.repeat([1.0, 0.5], links), scale).reshape(2, links)
    angles = np.tri(links)  # of the links, from those of the joints
    sideways = (angles * lengths) @ angles
    above = np.cumsum(masses[::-1])[::-1]
    stiffness = -GRAVITY * (angles.T * (above * lengths)) @ angles
    forces = {"tip": sideways[-1], "base": np.eye(links)[0]}
    plant = _mechanical((sideways.T * masses) @ sideways, 0, stiffness, np.eye(links), forces, dt)
    return Problem(plant, np.diag([100.0] * links + [0.1] * links), np.eye(links), {"u_max": 40.0})


def vessel() -> Problem:
    """A 200 kg boat holding station in surge, sway and yaw at 20 Hz, with waves on the bow."""
    mass = np.array([[220.0, 0, 0], [0, 340, 20], [0, 20, 150]])
    forces = {"bow": np.array([0.5, 1.0, 1.2])}
    plant = _mechanical(mass, np.diag([40.0, 110, 60]), 0, np.eye(3), forces, 0.05)
    return Problem(plant, np.diag([100.0, 100, 300, 10, 10, 10]), 1e-4 * np.eye(3))


def quadrotor() -> Problem:
    """A 1 kg planar quadrotor at 50 Hz: two rotors, and wind that it must tilt against."""
    stiffness = np.zeros((3, 3))
    stiffness[0, 2] = GRAVITY
    rotors = np.array([[0, 0], [1, 1], [-0.15, 0.15]])
    forces = {"wind": np.array([1.0, 0.3, 0.02])}
    plant = _mechanical(np.diag([1.0, 1, 0.01]), 0, stiffness, rotors, forces, 0.02)
    return Problem(plant, np.diag([100.0, 100, 1, 1, 1, 0.1]), 0.1 * np.eye(2))


def masses() -> Problem:
    """Four masses on lightly damped springs at 200 Hz, driven at the ends, shaken in between."""
    springs = 400 * (2 * np.eye(4) - np.eye(4, k=1) - np.eye(4, k=-1))
    forces = {"second": np.eye(4)[1]}
    plant = _mechanical(np.eye(4), 1e-3 * springs, springs, np.eye(4)[:, ::3], forces, 0.005)
    return Problem(plant, np.diag([1e4] * 4 + [1.0] * 4), 1e-3 * np.eye(2))


def stage() -> Problem:
    """A positioning stage at 1 kHz whose payload hangs on a 45 Hz flexure."""
    coupling = np.array([[1.0, -1], [-1, 1]])
    forces = {"payload": np.array([0.0, 1])}
    plant = _mechanical(
        np.diag([2, 0.5]), 5 * coupling, 3.2e4 * coupling, np.eye(2, 1), forces, 1e-3
    )
    return Problem(plant, np.diag([0, 1e8, 0, 100]), np.diag([0.01]))


def crane(scale: ArrayLike = 1.0) -> Problem:
    """A 2 kg trolley with 1 kg on a 1 m rope, at 50 Hz. `scale` multiplies the two masses."""
    trolley, load = np.multiply([2.0, 1.0], scale)
    mass = np.array([[trolley + load, load], [load, load]])
    forces = {"motor": np.array([1.0, 0]), "load": np.array([1.0, 1])}
    stiffness = np.diag([0, load * GRAVITY])
    plant = _mechanical(mass, np.diag([0.5, 0.01]), stiffness, np.eye(2, 1), forces, 0.02)
    return Problem(plant, np.diag([100.0, 100, 1, 1]), np.diag([0.02]))


def oscillator(scale: ArrayLike = 1.0) -> Problem:
    """A mass that rings at 1 Hz with 1% damping, at 50 Hz. `scale` multiplies mass and spring."""
    mass, spring = np.multiply([1.0, 40.0], scale)
    forces = {"motor": np.ones(1), "load": np.ones(1)}
    plant = _mechanical(np.diag([mass]), 0.126, spring, np.eye(1), forces, 0.02)
    return Problem(plant, np.diag([1000.0, 1]), np.diag([0.05]))


def flexible_joint(scale: ArrayLike = 1.0) -> Problem:
    """A motor that turns a link through a spring, at 100 Hz. `scale` multiplies the inertias."""
    coupling = np.array([[1.0, -1], [-1, 1]])
    forces = {"motor": np.array([1.0, 0]), "load": np.array([0.0, 1])}
    inertia = np.diag(np.multiply([0.1, 0.3], scale))
    damping = 0.02 * coupling + np.diag([0.1, 0])
    plant = _mechanical(inertia, damping, 20 * coupling, np.eye(2, 1), forces, 0.01)
    return Problem(plant, np.diag([0, 100, 0.1, 1]), np.diag([0.05]))


def wrong_way(scale: ArrayLike = 1.0) -> Problem:
    """Two modes whose summed position first moves the wrong way: a zero at +7 rad/s. At 50 Hz.

    `scale` multiplies their masses.
    """
    inputs, seen = np.array([[1.0], [-0.72]]), np.array([1.0, 2, 0, 0])
    forces = {"motor": inputs[:, 0], "load": np.array([1.0, 0.5])}
    mass = np.diag(np.multiply([1.0, 1], scale))
    plant = _mechanical(mass, np.diag([1.0, 0.6]), np.diag([0, 27.0]), inputs, forces, 0.02)
    return Problem(plant, 100 * np.outer(seen, seen) + 0.1 * np.eye(4), np.diag([0.05]))


def two_poles(scale: ArrayLike = 1.0) -> Problem:
    """A cart that balances poles of 1 m and 0.25 m, at 100 Hz. `scale` multiplies the lengths."""
    lengths, bob = np.multiply([1.0, 0.25], scale), 0.1
    mass = np.diag([1 + 2 * bob, *(bob * lengths**2)])
    mass[0, 1:] = mass[1:, 0] = bob * lengths
    forces = {"motor": np.eye(3)[0], "load": np.array([1.0, lengths[0], 0])}
    stiffness = np.diag([0, *(-bob * GRAVITY * lengths)])
    plant = _mechanical(mass, 0, stiffness, np.eye(3, 1), forces, 0.01)
    return Problem(plant, np.diag([10.0, 100, 100, 1, 1, 1]), np.diag([0.1]))


def hanging_arm(scale: ArrayLike = 1.0) -> Problem:
    """Three driven links that hang at rest, at 100 Hz. `scale` multiplies the outer two masses."""
    weights, angles = np.append(2.0, np.multiply([1.5, 1.0], scale)), np.tri(3)
    sideways = 0.4 * angles @ angles
    stiffness = GRAVITY * (angles.T * (0.4 * np.cumsum(weights[::-1])[::-1])) @ angles
    forces = {"motor": np.eye(3)[0], "load": sideways[-1]}
    mass = (sideways.T * weights) @ sideways + 0.05 * np.eye(3)
    plant = _mechanical(mass, 0.1 * np.eye(3), stiffness, np.eye(3), forces, 0.01)
    return Problem(plant, np.diag([1000.0] * 3 + [0.2] * 3), 0.1 * np.eye(3))


# The SLICOT benchmark plants: file, states, inputs, and the period they are sampled at here.
SLICOT = {
    "aircraft": ("BD01103.dat", 4, 2, 0.05),
    "jet-engine": ("BD01106.dat", 30, 3, 0.01),
    "drum-boiler": ("BD01108.dat", 9, 3, 0.05),
    "b767": ("BD01109.dat", 55, 2, 0.01),
}


def slicot(name: str, folder: Path) -> Problem:
    """Read a plant from SLICOT's data file, and give every state and input a weight of one."""
    file, n, m, dt = SLICOT[name]
    values = np.array((folder / file).read_text().replace("D", "E").split(), dtype=float)
    A, B = values[: n * n].reshape(n, n), values[n * n : n * (n + m)].reshape(n, m)
    return Problem(LinearPlant(LinearSystem.from_continuous(A, B, dt)), np.eye(n), np.eye(m))


def _mechanical(
    mass: Array,
    damping: ArrayLike,
    stiffness: ArrayLike,
    actuators: Array,
    forces: dict[str, Array],
    dt: float,
) -> LinearPlant:
    """Return M q'' + D q' + S q = actuators · u + forces, with the state [q, q']."""
    joints, m = actuators.shape
    inverse, zero = np.linalg.inv(mass), np.zeros_like(mass)
    A = np.block([[zero, np.eye(joints)], [-np.dot(inverse, stiffness), -np.dot(inverse, damping)]])
    pushes = inverse @ np.column_stack([actuators, *forces.values()])
    held = LinearSystem.from_continuous(A, np.vstack([0 * pushes, pushes]), dt)
    channels = dict(zip(forces, held.B.T[m:], strict=True))
    return LinearPlant(LinearSystem(held.A, held.B[:, :m], dt), channels)
