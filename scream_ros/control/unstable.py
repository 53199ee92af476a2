"""How far a limited actuator can let an unstable plant go."""

import numpy as np

from scream_ros.arrays import Array
from scream_ros.control.limits import Limits
from scream_ros.control.system import LinearSystem

UNSTABLE = 0.1  # a mode that grows by less than this in a span is left to the feedback
SHARE = 0.35  # of a mode's reach: beyond this the learned term does not push it outwards
APPROACH = 3  # and it nears that at no more than this many times the mode's own rate


class UnstableModes:
    """The modes ξ = l·x that grow without swinging, as a falling pole does.

    Each follows ξ' − ξ = (λ − 1)(ξ + b·u), so it is lost for good once |ξ| exceeds its reach,
    the most that b·u can be. A mode that an input without limits acts on is left out.

    Attributes:
        leans, pushes: The rows l and b.
        alone: Whether there is one such mode, and nothing else is unstable.
    """

    def __init__(self, system: LinearSystem, limits: Limits, span: float) -> None:
        poles, vectors = np.linalg.eig(system.A.T)
        growing = np.abs(poles) - 1 > UNSTABLE / span
        falling = growing & (poles.imag == 0) & (poles.real > 0)
        leans = vectors[:, falling].real.T
        pushes = leans @ system.B / (poles[falling].real[:, None] - 1)
        kept = ~pushes[:, limits.half == 0].any(axis=1)
        self.leans, self.pushes = leans[kept], pushes[kept]
        self.alone = bool(growing.sum() == len(self.leans) == 1)
        self._bounds = (SHARE * np.abs(self.pushes) @ limits.half).tolist()

    def share(self, x: Array, v: Array) -> float:
        """Return how much of v may be played in the state x, from 0 to 1."""
        share = 1.0
        if self._bounds:
            leans, pushes = self.leans.dot(x).tolist(), self.pushes.dot(v).tolist()
            for lean, push, bound in zip(leans, pushes, self._bounds):
                if lean * push > 0:
                    share = min(share, APPROACH * max(bound - abs(lean), 0.0) / abs(push))
        return share
