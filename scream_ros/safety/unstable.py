"""How far a limited actuator can let an unstable plant go."""

import numpy as np

from scream_ros.arrays import Array
from scream_ros.models.limits import Limits
from scream_ros.models.system import LinearSystem

UNSTABLE = 0.1  # a mode that grows by less than this in a horizon is left to the feedback
SHARE = 0.35  # of a mode's recoverable region: beyond this v does not push it outwards
APPROACH = 3  # and it nears that at no more than this many times the mode's own rate


class UnstableModes:
    """The modes ξ = l·x that grow without swinging, as a falling pole does.

    Each follows ξ' − ξ = (λ − 1)(ξ + b·u), so it is lost for good once ξ leaves its recoverable
    region, the most that b·u can be. A mode that an input without limits acts on is left out.

    Attributes:
        coordinates, input_gains: The rows l and b.
        alone: Whether there is one such mode, and nothing else is unstable.
    """

    def __init__(self, system: LinearSystem, limits: Limits, horizon: float) -> None:
        poles, vectors = np.linalg.eig(system.A.T)
        growing = np.abs(poles) - 1 > UNSTABLE / horizon
        falling = growing & (poles.imag == 0) & (poles.real > 0)
        coordinates = vectors[:, falling].real.T
        input_gains = coordinates @ system.B / (poles[falling].real[:, None] - 1)
        kept = ~input_gains[:, limits.half == 0].any(axis=1)
        self.coordinates, self.input_gains = coordinates[kept], input_gains[kept]
        self.alone = bool(growing.sum() == len(self.coordinates) == 1)
        # The most that the inputs can bring a mode back from, on either side.
        ends = self.input_gains * np.nan_to_num(
            [[limits.lower], [limits.upper]], posinf=0, neginf=0
        )
        regions = np.column_stack([ends.max(axis=0).sum(axis=1), -ends.min(axis=0).sum(axis=1)])
        self._bounds = (SHARE * regions).tolist()

    def share(self, x: Array, v: Array) -> float:
        """Return how much of v may be played in the state x, from 0 to 1."""
        share = 1.0
        if self._bounds:
            coordinates, input_gains = (
                self.coordinates.dot(x).tolist(),
                self.input_gains.dot(v).tolist(),
            )
            for coordinate, gain, bounds in zip(coordinates, input_gains, self._bounds):
                if coordinate * gain > 0:
                    share = min(
                        share,
                        APPROACH * max(bounds[coordinate > 0] - abs(coordinate), 0.0) / abs(gain),
                    )
        return share
