"""Closed-loop impulse responses: what Scream.Control needs of a model, so what is judged."""

import numpy as np

from scream_ros.arrays import Array
from scream_ros.models.lqr import spectral_radius

SHORTEST, LONGEST = 500, 2000  # steps: enough for a slow instability to show


def impulse_response(A: Array, B: Array, K: Array, steps: int) -> Array:
    """(A - BK)^j B for j < steps, along a new first axis."""
    closed = A - B @ K
    response = [B]
    with np.errstate(over="ignore", invalid="ignore"):
        for _ in range(steps - 1):
            response.append(closed @ response[-1])
    return np.array(response)


class Yardstick:
    """Measures other models against (A, B), all under the gain K, in the units of the cost."""

    def __init__(self, A: Array, B: Array, K: Array, Q: Array, R: Array) -> None:
        radius = spectral_radius(A - B @ K)
        settling = np.log(0.01) / np.log(np.clip(radius, 0.5, 1 - 1e-9))
        self.K, self.steps = K, int(np.clip(settling, SHORTEST, LONGEST))
        self.weight = Q + K.T @ R @ K
        self.response = impulse_response(A, B, K, self.steps)

    def error(self, A: Array, B: Array) -> Array:
        """The relative error of the worst input's response, for a model or each of a stack."""
        closed, response, energy = A - B @ self.K, B, np.zeros(())
        with np.errstate(all="ignore"):
            for own in self.response:
                energy = energy + self._energy(response - own)
                response = closed @ response
            ratio = np.max(energy / self._energy(self.response).sum(axis=0), axis=-1)
        return np.sqrt(np.where(ratio >= 0, ratio, np.inf))

    def _energy(self, response: Array) -> Array:
        energy: Array = np.sum(response * (self.weight @ response), axis=-2)
        return energy
