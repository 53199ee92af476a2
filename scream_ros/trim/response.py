"""An axis's response G from its command to its measurement, and many of them run side by side."""

import math
from typing import NamedTuple

import numpy as np

from scream_ros.arrays import Array
from scream_ros.stateful import Stateful

ORDER = 4
LONGEST_DELAY = 0.35  # seconds
FREQUENCIES = 96
SERVO = 0.12  # an axis whose steady gain is found this near to 1 is taken to arrive in the end


def frequencies(dt: float) -> Array:
    """Return the grid that responses are judged on, in radians a step: from 0.04 Hz to Nyquist."""
    return np.geomspace(0.25 * dt, math.pi, FREQUENCIES)


class Response(NamedTuple):
    """G(z) = z^−delay · b(δ) / a(δ), with δ = z − 1, which keeps slow poles well conditioned.

    Both polynomials have ORDER + 1 coefficients, lowest power first, and a is monic.
    """

    b: Array
    a: Array
    delay: int

    @property
    def gain(self) -> float:
        """G(1): how far the axis moves, in the end, for a unit of command."""
        return float(self.b[0] / self.a[0])

    @property
    def lag(self) -> float:
        """−G′(1) / G(1): the steps by which the axis trails a ramp."""
        return float(self.delay + self.a[1] / self.a[0] - self.b[1] / self.b[0])

    @property
    def decay(self) -> float:
        """The share of the slowest mode that dies away in a step; negative if it grows."""
        return float(1 - np.abs(1 + np.roots(self.a[::-1])).max())

    @property
    def settling(self) -> float:
        """The steps after which 2% of a transient is left."""
        return self.delay + 4 / self.decay

    @property
    def slips(self) -> bool:
        """Whether the axis stops short of its command, or beyond it, in proportion."""
        return not abs(self.gain - 1) < SERVO

    @property
    def reference_scale(self) -> float:
        """The κ in ŷ = G (v + κ r), which makes a servo's steady gain exactly 1.

        Otherwise a small error in the gain would make y − ŷ grow with the distance from the origin.
        """
        return 1.0 if self.slips else 1 / self.gain

    def at(self, omega: Array) -> Array:
        delta = np.exp(1j * omega) - 1
        ratio = np.polyval(self.b[::-1], delta) / np.polyval(self.a[::-1], delta)
        return np.asarray(ratio * np.exp(-1j * omega * self.delay))

    def state_space(self) -> Array:
        """Return [[A, B], [C, 0]] without the delay. At rest the state is (u, 0, 0, 0)."""
        scale = self.a[0] ** (1 / ORDER)
        powers = scale ** np.arange(ORDER) / self.a[0]
        system = np.zeros((ORDER + 1, ORDER + 1))
        system[:ORDER, :ORDER] = np.eye(ORDER) + scale * np.eye(ORDER, k=1)
        system[ORDER - 1] -= scale * np.append(self.a[:ORDER] * powers, -1)
        system[ORDER, :ORDER] = self.b[:ORDER] * powers
        return system


# What stands in for an axis that has no model: it arrives in one step.
PROMPT = Response(np.array([1.0, 3, 3, 1, 0]), np.array([1.0, 4, 6, 4, 1]), 0)


class Responses(Stateful):
    """Passes `columns` signals for each axis through that axis's G, `steps` rows at a time."""

    state = ("_x", "_inputs", "_next")

    def __init__(self, axes: int, dt: float, steps: int, columns: int) -> None:
        self._steps, self.longest = steps, math.ceil(LONGEST_DELAY / dt)
        self._x, self._next = np.zeros((axes, ORDER, columns)), np.zeros((axes, 1, columns))
        self._inputs = np.zeros((axes, self.longest + steps, columns))
        self._lifted = np.zeros((axes, ORDER + steps, ORDER + steps))
        self._gains = np.zeros(axes)
        self._axes, self._rows = np.arange(axes)[:, None], np.zeros((axes, steps), dtype=int)

    def assume(self, axis: int, response: Response) -> None:
        """Lift G over the rows: [x after them; outputs] = lifted · [x before; inputs]."""
        system, lifted = response.state_space(), self._lifted[axis]
        lifted[:ORDER] = np.eye(ORDER, len(lifted))
        for step in range(self._steps):
            lifted[:ORDER] = system[:ORDER, :ORDER] @ lifted[:ORDER]
            lifted[:ORDER, ORDER + step] = system[:ORDER, ORDER]
            lifted[ORDER + step] = system[ORDER, :ORDER] @ lifted[:ORDER]
        self._gains[axis] = response.gain
        self._rows[axis] = self.longest - response.delay + np.arange(self._steps)

    def settle(self, axis: int, inputs: Array) -> None:
        """Take these inputs, one a column, as having been held for ever."""
        self._x[axis], self._inputs[axis] = 0, inputs
        self._x[axis, 0], self._next[axis] = inputs, self._gains[axis] * inputs

    def along(self, inputs: Array) -> Array:
        """Take the next rows of inputs. Return the outputs at the same steps."""
        outputs = np.concatenate((self._next, self.outputs(inputs)), axis=1)
        self._next = outputs[:, -1:]
        return outputs[:, :-1]

    def outputs(self, inputs: Array) -> Array:
        """Take the next rows of inputs. Return the output one step after each."""
        self._inputs = np.concatenate((self._inputs[:, self._steps :], inputs), axis=1)
        acting = self._inputs[self._axes, self._rows]
        both = self._lifted @ np.concatenate((self._x, acting), axis=1)
        self._x = both[:, :ORDER]
        return both[:, ORDER:]
