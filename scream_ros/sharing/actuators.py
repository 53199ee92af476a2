"""Actuators that drive one input together, and the division of a command among them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from scream_ros.errors import ScreamError


@dataclass(frozen=True)
class Actuator:
    """One motor or thruster, whose effort is in the units of the input that it drives.

    Attributes:
        name: Unique among the robot's actuators.
        u_max: Its largest effort.
        u_min: Its most negative effort, by default -u_max. Zero if it can only push.
        wear_rate: Wear per unit of effort and second. Raising it lowers its share.
    """

    name: str
    u_max: float = math.inf
    u_min: float | None = None
    wear_rate: float = 1.0

    def __post_init__(self) -> None:
        """Refuse limits that exclude rest, and rates that make no sense."""
        if not self.lowest <= 0 <= self.u_max:
            raise ScreamError(
                f"{self.name}: needs u_min <= 0 <= u_max, got {self.lowest:g} and {self.u_max:g}"
            )
        if not 0 <= self.wear_rate < math.inf:
            raise ScreamError(
                f"{self.name}: wear_rate must be finite and not negative, got {self.wear_rate:g}"
            )

    @property
    def lowest(self) -> float:
        """The most negative effort."""
        return -self.u_max if self.u_min is None else self.u_min


def divide(command: float, shares: Sequence[float], actuators: Sequence[Actuator]) -> list[float]:
    """Return efforts of the command's sign, in proportion to `shares` as far as limits allow.

    What one actuator cannot take goes to the others, by their shares. Efforts are counted in
    whole units of the command's last binary digit, so they sum to it exactly, in any order.
    A command beyond all of them together leaves each at its limit.
    """
    size, unit = abs(command), math.ulp(command)
    limits = [each.u_max if command > 0 else -each.lowest for each in actuators]
    room = [math.floor(min(limit, size) / unit) for limit in limits]
    left = int(size / unit)
    if sum(room) < left:
        return [math.copysign(limit, command) for limit in limits]

    # A floor under the shares lets an actuator without one take the overflow.
    weights = [max(1, round(share * 2**80)) for share in shares]
    weight_left = sum(weights)
    efforts = [0.0] * len(actuators)
    for index in sorted(range(len(room)), key=lambda index: room[index] / weights[index]):
        spare = sum(room) - room[index]
        units = min(room[index], max(left * weights[index] // weight_left, left - spare))
        efforts[index] = math.copysign(units * unit, command)
        left, weight_left, room[index] = left - units, weight_left - weights[index], 0
    return efforts
