"""The iiwa as it looks: with its meshes, for the window and for pictures."""

import numpy as np

from scream_ros.arrays import Array
from scream_ros.simulation.iiwa import INDICES, URDF
from scream_ros.simulation.quiet import pybullet

WIDTH, HEIGHT = 340, 290  # of a picture, in pixels


class Puppet:
    """A grey arm that stands wherever it is put."""

    def __init__(self, client: int, place: Array | None = None) -> None:
        self._client = client
        place = np.zeros(3) if place is None else place
        self._body = pybullet.loadURDF(URDF, place, useFixedBase=True, physicsClientId=client)
        for link in (-1, *INDICES):
            grey = 0.95 if link % 2 else 0.8
            pybullet.changeVisualShape(
                self._body, link, rgbaColor=(grey, grey, grey, 1), physicsClientId=client
            )

    def pose(self, q: Array) -> None:
        for joint, angle in zip(INDICES, q.tolist()):
            pybullet.resetJointState(self._body, joint, angle, physicsClientId=self._client)


class Camera:
    """Looks at an arm from in front and a little to the side. It needs no display."""

    def __init__(self) -> None:
        self._client = pybullet.connect(pybullet.DIRECT)
        self._arm = Puppet(self._client)
        self._view = pybullet.computeViewMatrix((2.75, -1.9, 0.9), (0.42, 0, 0.48), (0, 0, 1))
        self._lens = pybullet.computeProjectionMatrixFOV(17.8, WIDTH / HEIGHT, 1, 6)

    def picture(self, q: Array) -> Array:
        """Return the arm in the pose q, as rows of RGB from 0 to 1, in a few greys."""
        self._arm.pose(q)
        pixels = pybullet.getCameraImage(
            WIDTH, HEIGHT, self._view, self._lens, lightDirection=(3, -3, 4),
            physicsClientId=self._client,
        )[2]  # fmt: skip
        return np.asarray(np.rint(np.reshape(pixels, (HEIGHT, WIDTH, 4))[..., :3] / 17) / 15)

    def pixels(self, points: Array) -> Array:
        """Return the column and the row in a picture of each point along the last axis."""
        matrix = np.reshape(self._view, (4, 4)) @ np.reshape(self._lens, (4, 4))
        clip = points @ matrix[:3] + matrix[3]
        return np.asarray((1 + clip[..., :2] / clip[..., 3:] * [1, -1]) / 2 * [WIDTH, HEIGHT] - 0.5)

    def close(self) -> None:
        pybullet.disconnect(physicsClientId=self._client)
