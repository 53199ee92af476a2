"""PyBullet's KUKA iiwa under position servos, with friction, sag, delay and a payload."""

import math
from pathlib import Path

import numpy as np
import pybullet_data
from numpy.typing import ArrayLike

from scream_ros.arrays import Array
from scream_ros.simulation.quiet import pybullet
from scream_ros.simulation.servos import GRAVITY, Follower

URDF = str(Path(pybullet_data.getDataPath()) / "kuka_iiwa" / "model.urdf")
HOME = (0.0, 0.5, 0.0, -1.2, 0.0, 0.9, 0.0)
INDICES = tuple(range(7))
ROTORS = (0.6, 0.6, 0.4, 0.4, 0.15, 0.1, 0.1)  # kg m², as seen through the gears
FRICTION = (3.0, 3.0, 2.0, 2.0, 0.6, 0.4, 0.3)  # N m
TORQUES = np.array([320.0, 320, 176, 176, 110, 40, 40])
BANDWIDTH, DAMPING = 25.0, 0.8  # rad/s, and the damping ratio, in the home pose without a payload


class Iiwa(Follower):
    """Each joint has a PD servo that knows nothing of gravity, and a 17-bit encoder.

    Commands take 30 ms to arrive. Bullet's joint motors, told to stand still with little force,
    are the dry friction.
    """

    substeps = 4
    joints = tuple(f"lbr_iiwa_joint_{index + 1}" for index in INDICES)

    def __init__(self, start: ArrayLike = HOME, payload: float = 2.0) -> None:
        super().__init__(start, dt=0.01, delay=3, resolution=math.tau / 2**17)
        self._client = client = pybullet.connect(pybullet.DIRECT)
        pybullet.setGravity(0, 0, -GRAVITY, physicsClientId=client)
        pybullet.setTimeStep(self.dt / self.substeps, physicsClientId=client)
        flags = pybullet.URDF_USE_INERTIA_FROM_FILE | pybullet.URDF_IGNORE_COLLISION_SHAPES
        flags |= pybullet.URDF_IGNORE_VISUAL_SHAPES
        self._body, self._pointer = (
            pybullet.loadURDF(URDF, useFixedBase=True, flags=flags, physicsClientId=client)
            for _ in range(2)
        )
        links = pybullet.calculateMassMatrix(self._body, HOME, physicsClientId=client)
        inertia = np.diag(links) + ROTORS
        self._stiffness, self._damping = BANDWIDTH**2 * inertia, 2 * DAMPING * BANDWIDTH * inertia
        self._equip(payload)
        pybullet.setJointMotorControlArray(
            self._body, INDICES, pybullet.VELOCITY_CONTROL, forces=FRICTION, physicsClientId=client
        )
        self._pose(self._body, self.true)
        self._speed = np.zeros(self.axes)

    def hand(self, q: Array) -> Array:
        """Return where the flange is, in metres, with the joints at q."""
        self._pose(self._pointer, q)
        link = pybullet.getLinkState(
            self._pointer, 6, computeForwardKinematics=True, physicsClientId=self._client
        )
        return np.array(link[4])

    def close(self) -> None:
        if self._client >= 0:
            pybullet.disconnect(physicsClientId=self._client)
            self._client = -1

    def _equip(self, payload: float) -> None:
        """Add each rotor's inertia to its link, about the joint's axis, and the payload."""
        for link, rotor in enumerate(ROTORS):
            mass, _, (x, y, z), *_ = pybullet.getDynamicsInfo(
                self._pointer, link, physicsClientId=self._client
            )
            pybullet.changeDynamics(
                self._body,
                link,
                mass=mass + payload * (link == 6),
                localInertiaDiagonal=(x, y, z + rotor),
                linearDamping=0,
                angularDamping=0,
                physicsClientId=self._client,
            )

    def _pose(self, body: int, q: Array) -> None:
        for joint, angle in enumerate(q.tolist()):
            pybullet.resetJointState(body, joint, angle, physicsClientId=self._client)

    def _move(self, command: Array, h: float) -> None:
        body, client = self._body, self._client
        torques = self._stiffness * (command - self.true) - self._damping * self._speed
        torques = np.minimum(np.maximum(torques, -TORQUES), TORQUES).tolist()
        pybullet.setJointMotorControlArray(
            body, INDICES, pybullet.TORQUE_CONTROL, forces=torques, physicsClientId=client
        )
        pybullet.stepSimulation(physicsClientId=client)
        states = pybullet.getJointStates(body, INDICES, physicsClientId=client)
        self.true, self._speed = np.array([state[:2] for state in states]).T
