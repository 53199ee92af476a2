"""The closed loop over one period, for many sequences of v at once."""

from collections.abc import Sequence

import numpy as np

from scream_ros.arrays import Array
from scream_ros.models.costs import Cost
from scream_ros.models.feedback import Feedback


class Rollout:
    """The linear maps from a period's start s, its v and its w to its path and its end.

    A path holds [x, u] of every step, flattened, and then the final s. Stacks are rows.
    """

    def __init__(self, feedback: Feedback, steps: int) -> None:
        n, m, size = feedback.system.states, feedback.system.inputs, len(feedback.closed)
        self.feedback, self.steps, self.width, self.size = feedback, steps, n + m, size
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


def score(outputs: Array, costs: Sequence[Cost], states: int) -> Array:
    """Return each path's total under the steps' own costs, from its rows of [x, u]."""
    return np.array(
        [
            sum(cost(row[:states], row[states:]) for cost, row in zip(costs, path, strict=True))
            for path in outputs
        ]
    )


def slopes(outputs: Array, costs: Sequence[Cost], states: int) -> Array:
    """Return the gradient of `score` by each path's outputs."""
    result = np.empty_like(outputs)
    for path, step in np.ndindex(*outputs.shape[:2]):
        row = outputs[path, step]
        result[path, step] = np.concatenate(costs[step].gradient(row[:states], row[states:]))
    return result
