"""The closed loop over one epoch, for many sequences of v at once."""

import numpy as np

from scream_ros.arrays import Array
from scream_ros.control.feedback import Feedback


class Rollout:
    """The linear maps from an epoch's start s, its v and its w to its path and its end.

    A path holds [x, u] of every step, flattened, and then the final s. Stacks are rows.
    """

    def __init__(self, feedback: Feedback, steps: int) -> None:
        n, m, size = feedback.system.states, feedback.system.inputs, len(feedback.closed)
        self.steps, self.width, self.size = steps, n + m, size
        self.end = steps * (n + m)
        basis = np.eye(size + steps * (m + n))
        s, v, w = np.split(basis, [size, size + steps * m])
        rows = []
        for v_t, w_t in zip(np.split(v, steps), np.split(w, steps), strict=True):
            rows += [s[:n], v_t - feedback.gain @ s]
            s = feedback.closed @ s + feedback.B @ v_t
            s[:n] += w_t
        maps = np.split(np.vstack([*rows, s]).T, [size, size + steps * m])
        self.from_start, self.from_v, self.from_w = map(np.ascontiguousarray, maps)

    def path(self, start: Array, v: Array) -> Array:
        """Return the paths with no disturbance."""
        return start.dot(self.from_start) + v.dot(self.from_v)

    def outputs(self, paths: Array) -> Array:
        """Return [x, u] of each path and step."""
        return paths[:, : self.end].reshape(len(paths), self.steps, self.width)
