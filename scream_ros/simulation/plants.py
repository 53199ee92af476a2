"""The interface of a simulated plant, the linear plant, and the cart-pole's equations."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass

import numpy as np
from numpy.typing import ArrayLike

from scream_ros.arrays import Array, vector
from scream_ros.models.system import LinearSystem
from scream_ros.simulation.signals import require_positive


class LinearPlant:
    """The plant x' = A x + B u + E f, where f has one force for each channel.

    Other plants subclass it, keep their linearisation in `system` and `E`, and replace
    `reset` and `advance`.

    Args:
        system: A, B and dt.
        channels: The column of E for each place where a force can act. By default `input0`,
            `input1`, ... add to the commands, and `state0`, ... to the states' derivatives.
        driven: For each input, the state that is its joint's velocity, which dry friction
            opposes. By default the joints are taken to be actuated in order.
    """

    def __init__(
        self,
        system: LinearSystem,
        channels: Mapping[str, ArrayLike] | None = None,
        driven: Sequence[int] | None = None,
    ) -> None:
        states = len(system.A)
        if channels is None:
            channels = {
                **{f"input{j}": column for j, column in enumerate(system.B.T)},
                **{f"state{i}": column for i, column in enumerate(system.dt * np.eye(states))},
            }
        self.system = system
        self.channels = tuple(channels)
        self.E: Array = np.column_stack([vector(n, c, states) for n, c in channels.items()])
        self.driven = tuple(_driven_states(system.B) if driven is None else driven)
        self._ABE = np.hstack([system.A, system.B, self.E])
        self.x: Array = np.zeros(states)

    def reset(self, x: ArrayLike) -> None:
        """Put the plant into state x."""
        self.x = vector("x", x, len(self.x)).copy()

    def predict(self, u: Array, force: Array) -> Array:
        """Return the linear model's next state."""
        return self._ABE.dot(np.concatenate((self.x, u, force)))

    def advance(self, u: Array, force: Array) -> None:
        """Hold u and the forces for one period; `x` becomes a new array."""
        self.x = self.predict(u, force)

    def close(self) -> None:
        """Release what the plant holds."""


def _driven_states(B: Array) -> list[int]:
    joints, odd = divmod(len(B), 2)
    return [
        joints + j
        if not odd and j < joints and column[joints + j] > 0
        else int(np.argmax(abs(column)))
        for j, column in enumerate(B.T)
    ]


@dataclass(frozen=True)
class CartPole:
    """A cart that carries a bob on a massless pole, in kg, m and s.

    The state is the cart's position, the pole's angle from upright (positive when the bob is
    ahead of the cart) and their rates. The input pushes the cart.
    """

    cart_mass: float = 1.0
    bob_mass: float = 0.2
    length: float = 0.5
    gravity: float = 9.81

    def __post_init__(self) -> None:
        require_positive(**asdict(self))

    def continuous(self) -> tuple[Array, Array]:
        """Return A, and the columns of horizontal forces on cart and bob, about upright.

        M p'' = f_cart − m g θ
        l θ'' = (1 + m/M) g θ − f_cart / M + f_bob / m
        """
        M, m, length, g = self.cart_mass, self.bob_mass, self.length, self.gravity
        A = np.eye(4, k=2)
        A[2:, 1] = -m * g / M, (1 + m / M) * g / length
        E = np.array([[0, 0], [0, 0], [1 / M, 0], [-1 / (M * length), 1 / (m * length)]])
        return A, E

    def linear(self, dt: float = 0.01) -> LinearPlant:
        """Return the linear plant, with the channels `cart` and `bob`."""
        sampled = LinearSystem.from_continuous(*self.continuous(), dt)
        system = LinearSystem(sampled.A, sampled.B[:, :1], dt)
        return LinearPlant(system, dict(zip(("cart", "bob"), sampled.B.T)))
