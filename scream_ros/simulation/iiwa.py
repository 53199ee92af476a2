"""PyBullet's KUKA iiwa under position servos, with friction, sag, delay and a payload."""

import math
import tempfile
from pathlib import Path
from xml.etree import ElementTree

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


def _load(client: int, payload: float = 0.0) -> int:
    """Load the arm without its meshes, and with each rotor's inertia added to its link.

    Bullet ignores `changeDynamics` on a link that has no collision shape, so the URDF is edited.
    """
    robot = ElementTree.parse(URDF)
    for link, rotor in zip(robot.findall("link"), (0.0, *ROTORS), strict=True):
        for shape in link.findall("visual") + link.findall("collision"):
            link.remove(shape)
        inertia = link.findall("inertial/inertia")[0]
        for axis, share in (("ixx", 0.6), ("iyy", 0.6), ("izz", 1.0)):  # a thick disc
            inertia.set(axis, f"{float(inertia.attrib[axis]) + share * rotor}")
    flange = robot.findall("link/inertial/mass")[-1]
    flange.set("value", f"{float(flange.attrib['value']) + payload}")
    with tempfile.TemporaryDirectory() as folder:
        urdf = str(Path(folder) / "iiwa.urdf")
        robot.write(urdf)
        flags = pybullet.URDF_USE_INERTIA_FROM_FILE
        return int(pybullet.loadURDF(urdf, useFixedBase=True, flags=flags, physicsClientId=client))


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
        self._body, self._pointer = _load(client, payload), _load(client)
        links = pybullet.calculateMassMatrix(self._pointer, HOME, physicsClientId=client)
        inertia = np.diag(links)
        self._stiffness, self._damping = BANDWIDTH**2 * inertia, 2 * DAMPING * BANDWIDTH * inertia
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
