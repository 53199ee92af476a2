"""How wrong the delay and the actuators' strength may be before the feedback loop is unstable."""

import math
from itertools import pairwise

import numpy as np
from scipy.optimize import brentq

from scream_ros.arrays import Array
from scream_ros.models.delay_line import delay_taps
from scream_ros.models.feedback import Feedback
from scream_ros.models.loop import Loop
from scream_ros.models.lqr import spectral_radius

_ANGLES = np.geomspace(1e-6, math.pi, 400)  # radians a step
_WIDEST = 100.0  # gain margins beyond this factor count as unlimited


def _loop_gains(feedback: Feedback, angle: float) -> Array:
    """Eigenvalues, by size, of the loop opened at the actuators, at z = exp(i angle)."""
    system = feedback.system
    n, m, z = system.states, system.inputs, np.exp(1j * angle)
    past = z ** -np.arange(feedback.queued + 1.0)
    plant = np.linalg.solve(z * np.eye(n) - system.A, system.B)
    plant = plant * (delay_taps(feedback.delay, len(past)) @ past)
    predictor = np.eye(m) + past[1:] @ feedback.gain[:, n:].reshape(m, feedback.queued, m)
    gains = np.linalg.eigvals(np.linalg.solve(predictor, feedback.gain[:, :n] @ plant))
    return np.asarray(gains[np.argsort(np.abs(gains))])


def delay_margin(feedback: Feedback) -> float:
    """The least undeclared delay of all inputs, in steps, that makes the loop unstable.

    A delay turns every eigenvalue of the loop by the same angle, so the margin is the least delay
    that takes one of size 1 to −1.
    """
    poles = np.abs(np.angle(np.linalg.eigvals(feedback.system.A)))
    angles = np.union1d(_ANGLES, 0.9999 * poles[poles > _ANGLES[0]])  # no resonance is missed
    above = np.array([np.abs(_loop_gains(feedback, angle)) > 1 for angle in angles])
    margin = math.inf
    for row, which in np.argwhere(above[1:] != above[:-1]):
        angle = brentq(
            lambda angle, which: abs(_loop_gains(feedback, angle)[which]) - 1,
            angles[row],
            angles[row + 1],
            args=(which,),
        )
        phase = np.angle(-_loop_gains(feedback, angle)[which]) % math.tau
        margin = min(margin, phase / angle)
    return float(margin)


def mistaken_radius(feedback: Feedback, delay: float) -> float:
    """The size of the slowest pole, if the feedback predicts over `delay` and not the true one."""
    system, gain = feedback.system, feedback.delayed(delay).gain
    return 1 + Loop.of(system.A, system.B, gain, feedback.delay).growth


def gain_margin(feedback: Feedback) -> tuple[float, float]:
    """The range of factors on B over which the loop stays stable."""
    n = feedback.system.states
    pushed = np.zeros_like(feedback.closed)
    pushed[:n] = feedback.closed[:n]
    pushed[:n, :n] -= feedback.system.A

    def excess(factor: float) -> float:
        return spectral_radius(feedback.closed + (factor - 1) * pushed) - 1

    def edge(end: float, unlimited: float) -> float:
        factors = np.geomspace(1, end, 40)
        for stable, factor in pairwise(factors):
            if excess(factor) > 0:
                return float(brentq(excess, stable, factor, rtol=1e-4))
        return unlimited

    return edge(1 / _WIDEST, 0.0), edge(_WIDEST, math.inf)
