"""ScreamTrim as a robot file describes it: for the node, for replay and for `from_file`."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

from scream_ros.arrays import Array, matrix, vector
from scream_ros.config.description import Robot
from scream_ros.control.scream_trim import ScreamTrim


def nearest(angles: Array, to: Array, wrap: NDArray[np.intp]) -> Array:
    """`angles`, or each row of them, with whole turns added on the axes `wrap` to be near `to`."""
    if not wrap.size:
        return angles
    angles = angles.copy()
    angles[..., wrap] += math.tau * np.rint((to - angles)[..., wrap] / math.tau)
    return angles


class RobotTrim(ScreamTrim):
    """Adds what only the file knows: which axes are angles, and whether they are speeds.

    An angle may wrap in the reference, in the measurement or in both. The command keeps the
    reference's turn. While every speed's reference is zero, so is the command, and exploration
    waits.
    """

    state = (*ScreamTrim.state, "_unwrapped", "_turns")  # type: ignore[assignment]

    def __init__(self, robot: Robot) -> None:
        assert robot.trim and robot.exploration
        self.robot, self._wrap, self._speeds = robot, robot.wrap, bool(robot.trim.speeds)
        low, high = robot.u_min.copy(), robot.u_max.copy()
        low[robot.wrap], high[robot.wrap] = -math.inf, math.inf  # they do not count whole turns
        super().__init__(
            robot.states,
            robot.dt,
            limit=robot.trim.limit,
            amplitude=robot.exploration.amplitude,
            u_min=low,
            u_max=high,
            du_max=robot.du_max,
            averaged=robot.trim.averaged,
            seed=robot.exploration.seed,
        )
        self._unwrapped = self._turns = np.zeros(robot.states)
        self._clipped: Array | None = None
        if robot.authority is not None:
            self.authority = robot.authority

    def parks(self, reference: ArrayLike) -> bool:
        return self._speeds and not np.any(reference)

    def act(
        self, measured: ArrayLike, reference: ArrayLike, preview: ArrayLike | None = None
    ) -> Array:
        if not self._wrap.size:
            command = super().act(measured, reference, preview)
            if self.parks(reference):
                command = self._clipped = np.zeros(self.axes)
            return command
        self.learn()
        r, wrap = vector("reference", reference, self.axes), self._wrap
        self._unwrapped = unwrapped = nearest(r, self._unwrapped, wrap)
        self._turns = unwrapped - r
        if preview is not None and np.size(preview):
            preview = np.vstack([unwrapped, matrix("preview", preview, (None, self.axes))])
            preview[:, wrap] = np.unwrap(preview[:, wrap], axis=0)
            preview = preview[1:]
        y = nearest(vector("measured", measured, self.axes), unwrapped, wrap)
        wanted = r + (super().act(y, unwrapped, preview) - unwrapped)
        command = np.clip(wanted, np.minimum(self.robot.u_min, r), np.maximum(self.robot.u_max, r))
        self._clipped = command if (command != wanted).any() else None
        return command

    def learn(self, applied: ArrayLike | None = None) -> None:
        applied, self._clipped = self._clipped if applied is None else applied, None
        super().learn(
            None if applied is None else vector("applied", applied, self.axes) + self._turns
        )
