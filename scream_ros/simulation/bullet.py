"""The cart-pole in PyBullet, from sim/cartpole.urdf."""

import math
import tempfile
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
from numpy.typing import ArrayLike

from scream_ros.arrays import Array
from scream_ros.simulation.plants import CartPole, LinearPlant
from scream_ros.simulation.quiet import pybullet
from scream_ros.simulation.share import find_file

JOINTS = (0, 1)  # slider_to_cart, cart_to_pole
LONGEST_SUBSTEP = 0.0025  # seconds


def load_cartpole(cartpole: CartPole, client: int, x: float = 0.0) -> int:
    """Load the URDF with the given masses and length, free of PyBullet's motors and damping."""
    robot = ElementTree.parse(find_file("cartpole", "sim", ".urdf"))
    for path, attribute, value in (
        ("link[@name='cart']/inertial/mass", "value", f"{cartpole.cart_mass}"),
        ("link[@name='pole']/inertial/mass", "value", f"{cartpole.bob_mass}"),
        ("link[@name='pole']/inertial/origin", "xyz", f"0 0 {cartpole.length}"),
    ):
        robot.findall(path)[0].set(attribute, value)
    with tempfile.TemporaryDirectory() as folder:
        urdf = str(Path(folder) / "cartpole.urdf")
        robot.write(urdf)
        flags = pybullet.URDF_USE_INERTIA_FROM_FILE
        body = pybullet.loadURDF(
            urdf, (x, 0, 0), useFixedBase=True, flags=flags, physicsClientId=client
        )
    for link in (-1, *JOINTS):
        pybullet.changeDynamics(
            body, link, linearDamping=0, angularDamping=0, physicsClientId=client
        )
    pybullet.setJointMotorControlArray(
        body, JOINTS, pybullet.VELOCITY_CONTROL, forces=(0, 0), physicsClientId=client
    )
    return int(body)


class BulletCartPole(LinearPlant):
    """The nonlinear cart-pole, with the channels `cart` and `bob`.

    Bullet integrates by semi-implicit Euler, whose positions lead the true ones by half a
    substep. Taking that lead off makes it the leapfrog method, which is of second order;
    left on, it would pass for a disturbance.
    """

    def __init__(self, cartpole: CartPole | None = None, dt: float = 0.01) -> None:
        self.cartpole = cartpole or CartPole()
        linear = self.cartpole.linear(dt)
        super().__init__(linear.system, dict(zip(linear.channels, linear.E.T)))
        self._substeps = math.ceil(dt / LONGEST_SUBSTEP - 1e-9)
        self._lead = dt / self._substeps / 2
        self._client = client = pybullet.connect(pybullet.DIRECT)
        pybullet.setGravity(0, 0, -self.cartpole.gravity, physicsClientId=client)
        pybullet.setTimeStep(2 * self._lead, physicsClientId=client)
        self._body = load_cartpole(self.cartpole, client)

    def reset(self, x: ArrayLike) -> None:
        super().reset(x)
        for joint, position, rate in zip(JOINTS, self.x[:2], self.x[2:]):
            pybullet.resetJointState(
                self._body, joint, position + self._lead * rate, rate, physicsClientId=self._client
            )

    def advance(self, u: Array, force: Array) -> None:
        body, client, lead = self._body, self._client, self._lead
        on_cart, on_bob = force.tolist()
        push, moment = float(u[0]) + on_cart + on_bob, on_bob * self.cartpole.length
        angle = self.x[1] + lead * self.x[3]
        for _ in range(self._substeps):  # Bullet forgets forces after each step
            efforts = (push, moment * math.cos(angle))
            pybullet.setJointMotorControlArray(
                body, JOINTS, pybullet.TORQUE_CONTROL, forces=efforts, physicsClientId=client
            )
            pybullet.stepSimulation(physicsClientId=client)
            cart, pole = pybullet.getJointStates(body, JOINTS, physicsClientId=client)
            angle = pole[0]
        self.x = np.array([cart[0] - lead * cart[1], angle - lead * pole[1], cart[1], pole[1]])

    def close(self) -> None:
        if self._client >= 0:
            pybullet.disconnect(physicsClientId=self._client)
            self._client = -1
