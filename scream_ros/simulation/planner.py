"""What a simulated planner asks of a robot that follows a reference."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.optimize import least_squares

from scream_ros.arrays import Array
from scream_ros.errors import ScreamError
from scream_ros.simulation import references
from scream_ros.simulation.servos import Follower

PATHS = ("moves", "cycle", "wander", "eight", "joystick", "steps")
LENGTH = 600.0  # seconds until a plan starts again
EASE = 3.0  # seconds in which it leaves the starting pose, and returns there
LAP = 6.0  # seconds that the hand takes for the figure


@dataclass(frozen=True)
class Plan:
    """A reference of one `kind`, which goes about `reach` from the starting pose.

    `figure` is drawn by an arm's hand, and its reach is in metres. The other kinds are those of
    `references`, with one reach or one an axis.
    """

    kind: str
    reach: float | Sequence[float]

    def __post_init__(self) -> None:
        if self.kind not in ("figure", *PATHS):
            raise ScreamError(f"kind: {self.kind!r} is not one of figure, {', '.join(PATHS)}")
        if not np.isfinite(self.reach).all():
            raise ScreamError(f"reach: must be finite, not {self.reach}")

    def rows(self, plant: Follower, seed: int) -> Array:
        """Return the reference for each step. The last row leads back to the first."""
        times, reach = np.arange(0, LENGTH, plant.dt), np.ravel(self.reach)
        sizes = {1} if self.kind == "figure" else {1, plant.axes}
        if reach.size not in sizes:
            wanted = " or ".join(map(str, sorted(sizes)))
            raise ScreamError(f"reference.reach: needs {wanted} numbers, not {reach.size}")
        if self.kind != "figure":
            draw = getattr(references, self.kind)
            path = draw(times, np.resize(reach, plant.axes), np.random.default_rng([seed, 2]))
        elif hand := getattr(plant, "hand", None):
            path = _figure(hand, plant.true, float(reach[0]))(times) - plant.true
        else:
            raise ScreamError("reference.kind: only the plant `iiwa` has a hand to draw a figure")
        corners = np.array([0, EASE, LENGTH - EASE, LENGTH])
        ease = references.through(times, corners, np.array([[0.0], [1], [1], [0]]))
        return np.asarray(plant.true + ease * path)


def _figure(hand: Callable[[Array], Array], home: Array, radius: float) -> CubicSpline:
    """Return the joints against time that draw a star, a hypotrochoid, upright before the arm.

    Each pose is the one nearest to `home` that puts the hand there, so that the laps join.
    """
    phases = np.linspace(0, math.tau, 41)
    star = radius * (0.65 * np.exp(2j * phases) + 0.35 * np.exp(-3j * phases))
    points = hand(home) + np.column_stack([0 * phases, star.imag, star.real])

    def miss(q: Array, point: Array) -> Array:
        return np.append(hand(q) - point, 0.02 * (q - home))

    def slope(q: Array, point: Array) -> Array:  # in long steps, since Bullet rounds the hand
        steps = 1e-3 * np.eye(len(q))
        return np.column_stack([miss(q + h, point) - miss(q - h, point) for h in steps]) / 2e-3

    poses = [least_squares(miss, home, slope, args=(point,)).x for point in points[:-1]]
    for pose in poses:
        pose[-1] += pose[0] - home[0]  # the flange turns too, and keeps the pen's heading
    return CubicSpline(LAP * phases / math.tau, [*poses, poses[0]], bc_type="periodic")
