"""How a simulation has done beside its twin, in words."""

from collections import deque

import numpy as np

from scream_ros.arrays import Array
from scream_ros.simulation.tracking import TrackingWorld
from scream_ros.simulation.world import World

EVERY = 5.0  # seconds between two lines


class Score:
    """Call `line` after every step, and `summary` at the end."""

    def __init__(self, world: World | TrackingWorld) -> None:
        self._world = world
        self._period = max(1, round(EVERY / world.robot.dt))
        recent = 60 if isinstance(world, World) else 20  # seconds that the summary ends with
        self._marks = deque([(0.0, world.costs.copy())], maxlen=round(recent / EVERY) + 1)

    def line(self) -> str | None:
        """Return the two costs or errors, if it is time to show them."""
        world = self._world
        if world.steps % self._period:
            return None
        self._marks.append((world.time, world.costs.copy()))
        so_far = f"{_costs(world.costs)}; " if isinstance(world, World) else ""
        return f"{world.time:5.0f} s: {so_far}{self._since(-2)}"

    def summary(self) -> list[str]:
        world = self._world
        whole = _costs(world.costs) if isinstance(world, World) else _errors(world, 0.0, 0.0)
        lines = [f"Summary of {world.time:.1f} s: {whole}"]
        if self._marks[0][0] > 0 and isinstance(world, World):
            lines[0] += f"; {self._since(0)}"
        elif self._marks[0][0] > 0:
            lines.append(f"In the last {world.time - self._marks[0][0]:.0f} s: {self._since(0)}")
        if world.left_envelope is not None:
            lines.append(f"The robot left its envelope at {world.left_envelope:.2f} s")
        if isinstance(world, World) and (sharing := world.robot.sharing):
            for group in sharing.groups:
                lines.append(_wear(sharing.names[group], sharing.rates[group], world.load[group]))
        return lines

    def _since(self, mark: int) -> str:
        world, (time, costs) = self._world, self._marks[mark]
        if isinstance(world, TrackingWorld):
            return _errors(world, time, costs)
        return f"{_ratio(world.costs - costs)} in the last {world.time - time:.0f} s"


def _errors(world: TrackingWorld, time: float, costs: Array | float) -> str:
    """Compare the RMS errors since `time`, when the costs stood at `costs`."""
    errors = np.sqrt((world.costs - costs) / (world.time - time)).T
    return "; ".join(
        f"{gauge.name} off by {pair[0]:.2f} {gauge.unit}, untrimmed {pair[1]:.2f}, "
        f"ratio {_ratio(pair)}"
        for gauge, pair in zip(world.gauges, errors)
    )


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
