"""A controller on its own model, driven by given disturbances."""

from numpy.typing import ArrayLike

from scream_ros.arrays import Array, vector
from scream_ros.control.controller import Controller
from scream_ros.models.delay_line import DelayLine
from scream_ros.models.system import LinearSystem


class ClosedLoop:
    """Runs x' = A x + B u + w, with the controller's declared delay and its limits.

    `plant` takes the place of the controller's own model, to see what a wrong one would do.
    """

    def __init__(
        self, controller: Controller, x0: ArrayLike | None = None, plant: LinearSystem | None = None
    ) -> None:
        self.controller, self.plant = controller, plant or controller.system
        self._line = DelayLine(self.plant.inputs, controller.delay)
        self.x = vector("x0", 0.0 if x0 is None else x0, controller.system.states)

    def advance(
        self, w: Array, setpoint: Array | None = None, preview: Array | None = None
    ) -> tuple[Array, float]:
        """Take one step; return its command and its cost."""
        controller = self.controller
        u = controller.step(self.x, setpoint, preview)
        cost = controller.cost(self.x if setpoint is None else self.x - setpoint, u)
        self.x = self.plant.step(self.x, self._line.push(u)) + w
        return u, cost

    def restart(self, x0: ArrayLike) -> None:
        """Jump to another state, as after a gap in a record."""
        self.x = vector("x0", x0, self.x.size)
        self.controller.gap()
