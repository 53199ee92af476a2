"""How far a limited actuator can let an unstable plant go."""

import numpy as np

from scream_ros.arrays import Array
from scream_ros.models.limits import Limits
from scream_ros.models.system import LinearSystem
from scream_ros.safety.constants import APPROACH, NEGLIGIBLE, RECOVERY, ROOM
from scream_ros.stateful import Stateful


class UnstableModes(Stateful):
    """The modes ξ = l·x that grow without swinging, as a falling pole does.

    Each follows ξ' − ξ = (λ − 1)(ξ + b·u), so it is lost for good once ξ leaves its recoverable
    region, the most that b·u can be. v may push a mode outwards only as far as

        |b·v| ≤ APPROACH · (ROOM / 2 · the recoverable region − |ξ|).

    A mode that hardly grows in a horizon is left out, and so is one that an input without limits
    acts on. But with more such modes than inputs, saving one loses another, and nothing recovers
    from a limit once it bites. Such a plant is `fragile`. Its inputs are taken to be limited to
    twice plain feedback's largest command and to its fastest slew, so v cannot raise its own bound.

    Attributes:
        coordinates, input_gains: The rows l and b.
    """

    state = ("_demands",)

    def __init__(self, system: LinearSystem, limits: Limits, horizon: float) -> None:
        self._limits, self._demands = limits, np.zeros((2, system.inputs))
        poles, vectors = np.linalg.eig(system.A.T)
        growing = np.abs(poles) - 1 > NEGLIGIBLE / horizon
        falling = growing & (poles.imag == 0) & (poles.real > 0)
        coordinates = vectors[:, falling].real.T
        input_gains = coordinates @ system.B / (poles[falling].real[:, None] - 1)
        self.fragile = len(coordinates) > system.inputs
        kept = self.fragile | ~input_gains[:, limits.half == 0].any(axis=1)
        self.coordinates, self.input_gains = coordinates[kept], input_gains[kept]
        self._keep_within(*np.nan_to_num([limits.lower, limits.upper], posinf=0, neginf=0))

    def note(self, commands: Array, horizons: float) -> None:
        """Take what plain feedback would have commanded in the last steps, as rows."""
        peaks = np.abs(commands).max(axis=0), np.abs(np.diff(commands, axis=0)).max(axis=0)
        self._demands = np.maximum(self._demands * (1 - horizons / RECOVERY), peaks)

    def assume_limits(self, records: Array, found: Array, change: Array) -> Array:
        """Fill in a fragile plant's unknown limits, and return those on a command's change.

        Args:
            records: Each input's largest command so far, then its largest change.
            found: Its found limit of size, or else 0.
            change: Its known rate limit, or else infinity.
        """
        if not self.fragile:
            return change
        limits, (size, slew) = self._limits, np.minimum(records, self._demands)
        size = np.where(found, found, 2 * size)
        self._keep_within(*np.where(limits.half, [limits.lower, limits.upper], [-size, size]))
        return np.where(np.isinf(change), slew, change)

    def _keep_within(self, lower: Array, upper: Array) -> None:
        # The most that the inputs can bring a mode back from, on either side.
        ends = np.array([self.input_gains * lower, self.input_gains * upper])
        regions = np.column_stack([ends.max(axis=0).sum(axis=1), -ends.min(axis=0).sum(axis=1)])
        self._bounds = (ROOM / 2 * regions).tolist()

    def at_stake(self, x: Array, u: Array) -> bool:
        """Say whether a mode is past its bound, and u half of its range beyond a limit."""
        limits = self._limits
        excess = np.maximum(u - limits.upper, limits.lower - u)
        pairs = zip(self.coordinates.dot(x).tolist(), self._bounds)
        past = any(abs(coordinate) > bounds[coordinate > 0] for coordinate, bounds in pairs)
        return past and bool(((excess > limits.half) & (limits.half > 0)).any())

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
