"""What is known of each axis's response, and the disturbance that follows from it."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from scream_ros.arrays import Array
from scream_ros.errors import ScreamError
from scream_ros.learned import Learned, entry
from scream_ros.stateful import Stateful
from scream_ros.trim.response import FREQUENCIES, PROMPT, Response, Responses


class Models(Stateful):
    """Predicts ŷ = G (v + κ r), so that the disturbance is d = y − ŷ.

    Attributes:
        known: Which axes have a response.
        errors: Bounds on |true G − G|, at each of the `frequencies`.
        predicted: ŷ of the coming step.
    """

    state = ("known", "_b", "_a", "_delays", "errors", "predicted", "_responses")

    def __init__(self, axes: int, dt: float) -> None:
        self.known = np.zeros(axes, dtype=bool)
        self._b, self._a = np.tile(PROMPT.b, (axes, 1)), np.tile(PROMPT.a, (axes, 1))
        self._delays, self.errors = np.zeros(axes), np.zeros((axes, FREQUENCIES))
        self.predicted, self._kappa = np.zeros((2, axes))
        self._responses = Responses(axes, dt, 1, 1)
        self.restored()

    def response(self, axis: int) -> Response:
        return Response(self._b[axis], self._a[axis], int(self._delays[axis]))

    def assume(self, axis: int, response: Response, error: Array) -> None:
        self._b[axis], self._a[axis], self._delays[axis] = response
        self.known[axis], self.errors[axis] = True, error
        self._derive(axis)

    def settle(self, axis: int, reference: float, v: float) -> None:
        """Start as if this command had been held for ever."""
        held = v + self._kappa[axis] * reference
        self._responses.settle(axis, np.array([held]))
        self.predicted[axis] = self.response(axis).gain * held

    def advance(self, reference: Array, v: Array) -> None:
        command = v + self._kappa * reference
        self.predicted = self._responses.outputs(command[:, None, None])[:, 0, 0]

    def learned(self) -> Learned:
        return {
            "known": self.known * 1.0,
            "numerators": self._b.copy(),
            "denominators": self._a.copy(),
            "delays": self._delays.copy(),
            "response_errors": self.errors.copy(),
        }

    def adopt(self, learned: Mapping[str, Any]) -> None:
        known, b, a, delays, errors = (
            entry(learned, name, own.shape) for name, own in self.learned().items()
        )
        for response in map(Response, b, a, delays):
            if not (response.decay > 0 and 0 <= response.delay <= self._responses.longest):
                raise ScreamError("learned state: holds a response that no axis can have")
        self.known, self._b, self._a, self._delays, self.errors = known > 0, b, a, delays, errors
        self.restored()

    def restored(self) -> None:
        for axis in range(len(self.known)):
            self._derive(axis)

    def _derive(self, axis: int) -> None:
        response = self.response(axis)
        self._kappa[axis] = response.reference_scale
        self._responses.assume(axis, response)
