"""The steps between two updates of the learners and of the monitor."""

from collections.abc import Sequence

import numpy as np

from scream_ros.arrays import Array
from scream_ros.models.costs import Cost
from scream_ros.stateful import Stateful


class Period(Stateful):
    """One row a step. Its parts are read when it is `full`, and the next step begins it anew."""

    state = ("_rows", "_filled")

    def __init__(self, steps: int, design_cost: Cost, holding: Array) -> None:
        """`holding` is the map from a setpoint to the command that holds it."""
        m, n = holding.shape
        self._rows, self._filled = np.zeros((steps, 2 * n + 3 * m)), 0
        self._design_cost = design_cost
        self._costs: dict[int, Cost] = {}
        self._n, self._m = n, m
        self._to_errors = np.vstack([np.eye(n + m), -np.hstack([np.eye(n), holding.T])])

    def add(self, x: Array, u: Array, setpoint: Array, v: Array, wanted: Array, cost: Cost) -> bool:
        """Take a step, in which u was applied. Return whether the period is full."""
        if self._filled == len(self._rows):
            self.restart()
        np.concatenate((x, u, setpoint, v, wanted), out=self._rows[self._filled])
        if cost is not self._design_cost:
            self._costs[self._filled] = cost
        self._filled += 1
        return self._filled == len(self._rows)

    def restart(self) -> None:
        self._filled, self._costs = 0, {}

    @property
    def steps(self) -> Array:
        """Rows of [x, u]."""
        return self._rows[:, : self._n + self._m]

    @property
    def commands(self) -> Array:
        return self._rows[:, self._n : self._n + self._m]

    @property
    def errors(self) -> Array:
        """The steps, measured from the setpoint and the command that holds it."""
        return self._rows[:, : 2 * self._n + self._m].dot(self._to_errors)

    @property
    def v(self) -> Array:
        """The learned term, as it was admitted."""
        return self._rows[:, -2 * self._m : -self._m]

    @property
    def delivered(self) -> bool:
        """Whether every command was applied as it was wanted."""
        return bool((self.commands == self._rows[:, -self._m :]).all())

    @property
    def costs(self) -> Sequence[Cost] | None:
        """Each step's own cost, unless all were the design cost."""
        steps = range(len(self._rows))
        return [self._costs.get(i, self._design_cost) for i in steps] if self._costs else None
