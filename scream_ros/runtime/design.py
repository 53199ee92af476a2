"""The parts of the runtime that depend on the robot's model."""

from __future__ import annotations

import math
from copy import deepcopy
from typing import NamedTuple

from scream_ros.config.description import Robot
from scream_ros.runtime.brake import Brake
from scream_ros.runtime.estimator import Estimator
from scream_ros.runtime.law import Law


class Design(NamedTuple):
    """Building one takes several periods, so it is done before it is needed."""

    robot: Robot
    estimator: Estimator
    law: Law
    brake: Brake | None  # None without a model

    @classmethod
    def of(cls, robot: Robot, explore: bool = False) -> Design:
        law = Law(robot, explore or not robot.model)
        return cls(robot, Estimator(robot), law, Brake(robot) if robot.model else None)

    def warm_up(self) -> None:
        """Run a copy through a few steps, so that the first real step is as quick as any."""
        estimator, law = deepcopy((self.estimator, self.law))
        row = [1.0] + [math.nan] * (estimator.layout.size - 1)
        row[estimator.layout.state] = self.robot.x0.tolist()
        for _ in range(3):
            estimate = estimator.read(row)
            if law.trim:
                law.trim.step(estimate.x + 1, estimate.x + 1)
            else:
                estimator.advance(law.act(estimate))
                law.learn(estimator.readings)
