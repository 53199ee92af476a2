"""Run a controller on a rig, without ROS."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike

from scream_ros.arrays import Array
from scream_ros.simulation.rig import Rig


class Policy(Protocol):
    """Anything that acts and then learns: a controller, or an explorer."""

    def act(self, x: Array) -> Array: ...

    def learn(self) -> object: ...


@dataclass(frozen=True)
class Run:
    """Row t holds the true state, its reading, the command it led to and the effort exerted."""

    x: Array
    y: Array
    u: Array
    effort: Array
    fell: bool  # the run ended early, at a state outside the envelope

    def cost(self, Q: Array, R: Array) -> Array:
        """Return each step's xᵀQx + uᵀRu, for the true state and the effort exerted."""
        return np.sum(self.x @ Q * self.x, axis=1) + np.sum(self.effort @ R * self.effort, axis=1)


def simulate(rig: Rig, policy: Policy, forces: Array, envelope: ArrayLike = 1e100) -> Run:
    """Take one step for each row of `forces`, or stop where some |x| passes `envelope`."""
    plant, steps = rig.plant, len(forces)
    x, y = np.empty((2, steps, len(plant.x)))
    u, effort = np.empty((2, steps, len(rig.effort)))
    bound = np.asarray(envelope, dtype=float)
    for t, force in enumerate(forces):
        if not (abs(plant.x) <= bound).all():
            return Run(x[:t], y[:t], u[:t], effort[:t], fell=True)
        x[t] = plant.x
        y[t] = reading = rig.measure()
        u[t] = command = policy.act(reading)
        policy.learn()
        rig.advance(command, force)
        effort[t] = rig.effort
    return Run(x, y, u, effort, fell=False)
