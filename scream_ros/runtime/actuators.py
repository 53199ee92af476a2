"""Between a control law's u and the values in a command message."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from scream_ros.arrays import Array
from scream_ros.config.description import Robot
from scream_ros.runtime.sampler import Layout

SATURATION_MEMORY = 500  # steps


class Actuators:
    """Divides each input among its actuators, and keeps count of their wear and saturation.

    Inputs here are in the robot's own units: the holding command plus u.
    """

    def __init__(self, robot: Robot) -> None:
        self.allocator = robot.make_allocator()
        self.saturation = 0.0  # the share of recent commands that stood at a limit
        self._limits = list(zip(robot.u_min.tolist(), robot.u_max.tolist()))
        self._layout = Layout(robot)

    def values(self, inputs: Array) -> list[float]:
        """Each actuator's command: finite, and within its limit."""
        wanted = inputs.tolist()
        for index, (low, high) in enumerate(self._limits):
            if not low < wanted[index] < high:  # the holding command may round it past a limit
                if not math.isfinite(wanted[index]):
                    raise ArithmeticError(f"the command is {wanted}")
                wanted[index] = min(max(wanted[index], low), high)
        return self.allocator.allocate(wanted).tolist() if self.allocator else wanted

    def count(self, inputs: Array, values: Sequence[float], row: Sequence[float]) -> None:
        """Take one period, in which these inputs and values answered the sample `row`."""
        room = (min(u - low, high - u) for u, (low, high) in zip(inputs.tolist(), self._limits))
        self.saturation += ((min(room) < 1e-12) - self.saturation) / SATURATION_MEMORY
        if self.allocator:
            rates, efforts = row[self._layout.rates], row[self._layout.effort]
            if rates and math.isfinite(sum(rates)):
                self.allocator.set_rates(rates)
            measured = efforts and math.isfinite(sum(efforts))
            self.allocator.record(np.array(efforts if measured else values))
