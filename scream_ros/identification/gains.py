"""Which gain an estimate can be run with, given what the data leave open."""

import numpy as np

from scream_ros.arrays import Array
from scream_ros.errors import ScreamError
from scream_ros.identification.estimate import Estimate
from scream_ros.identification.response import Yardstick
from scream_ros.models.costs import QuadraticCost
from scream_ros.models.delay_line import delay_taps
from scream_ros.models.feedback import Feedback
from scream_ros.models.lqr import lqr, spectral_radius
from scream_ros.models.system import LinearSystem


def uncertainty(found: Estimate, K: Array, cost: QuadraticCost) -> float:
    """The median error of the closed-loop impulse response, over the plausible plants.

    Where a quarter of them are off by over 100%, as unstable ones are, it is that upper quartile.
    It is infinite if K does not even hold the estimate.
    """
    A, B = found.matrices()
    if not spectral_radius(A - B @ K) < 1:
        return np.inf
    typical, high = np.quantile(
        np.minimum(Yardstick(A, B, K, cost.Q, cost.R).error(*found.matrices(found.draws)), 1e9),
        [0.5, 0.75],
    )
    return float(typical if high <= 1 else high)


def choose_gain(
    found: Estimate, dt: float, cost: QuadraticCost, proven: Array | None
) -> tuple[Array | None, float]:
    """The gain to run with (None for the model's LQR gain), and the uncertainty under it.

    A gain that has held the real plant gives way only to one that holds the same plants, even
    among those three times as far from the estimate as the data suggest.
    """
    try:
        K = lqr(LinearSystem(*found.matrices(), dt), cost.Q, cost.R)[0]
    except ScreamError:
        return None, np.nan
    A, B = found.matrices(found.theta + 3 * (found.draws - found.theta))

    def holds(gain: Array) -> np.ndarray:
        return np.abs(np.linalg.eigvals(A - B @ gain)).max(axis=1) < 1

    if proven is None or np.mean(holds(proven) & ~holds(K)) <= 0.02:
        return None, uncertainty(found, K, cost)
    return proven, uncertainty(found, proven, cost)


def survives_lag(found: Estimate, dt: float, cost: QuadraticCost, K: Array | None) -> bool:
    """Whether a controller that compensates a pure delay holds the plant with its real lag."""
    system = LinearSystem(*found.matrices(), dt)
    n, m, pole = system.states, system.inputs, found.pole
    try:
        loop = Feedback(
            system, cost, lqr(system, cost.Q, cost.R)[0] if K is None else K, found.delay
        )
    except ScreamError:
        return False
    # The loop's state holds x and the queued commands; the actuator's effort is added to it.
    commands = np.vstack([-loop.gain, np.eye(len(loop.closed))[n:]])
    shares = delay_taps(max(found.delay - pole / (1 - pole), 0), loop.queued + 1)
    effort = np.hstack([(1 - pole) * np.kron(shares, np.eye(m)) @ commands, pole * np.eye(m)])
    closed = np.vstack([np.pad(loop.closed, ((0, 0), (0, m))), effort])
    closed[:n] = system.A @ np.eye(n, len(closed)) + system.B @ effort
    return spectral_radius(closed) < 1
