"""What a simulation has cost beside its LQR twin, in words."""

from collections import deque

import numpy as np

from scream_ros.arrays import Array
from scream_ros.simulation.world import World

EVERY = 5.0  # seconds between two lines
RECENT = 12  # lines that make up the summary's last minute


class Score:
    """Call `line` after every step, and `summary` at the end."""

    def __init__(self, world: World) -> None:
        self._world = world
        self._period = max(1, round(EVERY / world.robot.dt))
        self._marks = deque([(0.0, world.costs.copy())], maxlen=RECENT + 1)

    def line(self) -> str | None:
        """Return the two costs, if it is time to show them."""
        world = self._world
        if world.steps % self._period:
            return None
        self._marks.append((world.time, world.costs.copy()))
        return f"{world.time:5.0f} s: {_costs(world.costs)}; {self._since(-2)}"

    def summary(self) -> list[str]:
        world = self._world
        lines = [f"Summary of {world.time:.1f} s: {_costs(world.costs)}"]
        if self._marks[0][0] > 0:
            lines[0] += f"; {self._since(0)}"
        if world.left_envelope is not None:
            lines.append(f"The robot left its envelope at {world.left_envelope:.2f} s")
        if sharing := world.robot.sharing:
            for group in sharing.groups:
                lines.append(_wear(sharing.names[group], sharing.rates[group], world.load[group]))
        return lines

    def _since(self, mark: int) -> str:
        time, costs = self._marks[mark]
        return f"{_ratio(self._world.costs - costs)} in the last {self._world.time - time:.0f} s"


def _ratio(costs: Array) -> str:
    return f"{costs[0] / costs[1]:.3f}" if costs[1] > 1e-12 else "undefined"


def _costs(costs: Array) -> str:
    return f"cost {costs[0]:.6g}, LQR twin {costs[1]:.6g}, ratio {_ratio(costs)}"


def _wear(names: tuple[str, ...], rates: Array, load: Array) -> str:
    """Compare the wear, as the plant felt it, with fixed splits of the same total load."""
    each = ", ".join(f"{name} {wear:.6g}" for name, wear in zip(names, rates * load))
    best = load.sum() / np.sum(1 / rates) if rates.all() else 0.0
    return (
        f"Wear: {each}; the most worn would have {best:.6g} under the best fixed split, "
        f"and {load.mean() * rates.max():.6g} under an even one"
    )
