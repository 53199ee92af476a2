"""The disturbance-action policy's input: v = M φ, where φ is a filtered history of w."""

import numpy as np

from scream_ros.arrays import Array
from scream_ros.control.feedback import Feedback
from scream_ros.control.lqr import power_sum

MAX_CHANNELS = 16
MAX_DOUBLINGS = 12


def filter_bank(poles: Array) -> tuple[Array, Array]:
    """Return F and g of φ' = F φ + g c: a chain of all-pass filters with the given poles.

    White c gives white φ. Poles at zero are plain delays; equal poles give Laguerre filters.
    """
    F, g = np.diag(poles), np.zeros(poles.size)
    passed, direct = np.zeros(poles.size), 1.0  # a section's input is passed · φ + direct · c
    for i, pole in enumerate(poles):
        gain = np.sqrt(1 - pole**2)
        F[i] += gain * passed
        g[i] = gain * direct
        passed, direct = -pole * passed, -pole * direct
        passed[i] += gain
    return F, g


class Taps:
    """φ' = shift · φ + inject · c, where c = L w is the disturbance in cost units."""

    def __init__(self, feedback: Feedback, plain: int, slow: int, reach: float) -> None:
        n = feedback.system.states
        P, closed = feedback.P, feedback.closed
        worth = feedback.B @ np.linalg.solve(feedback.Sigma, feedback.B.T)
        # wᵀ removable[j] w: the cost that seeing w up to 2^j steps ahead would remove.
        removable = [
            P[:n] @ power_sum(closed, worth, closed.T, j) @ P[:, :n]
            for j in range(1, MAX_DOUBLINGS + 1)
        ]
        scale = np.sqrt(np.where(np.diag(P)[:n] > 0, np.diag(P)[:n], 1.0))
        sizes, directions = np.linalg.eigh(P[:n, :n] / scale / scale[:, None])
        kept = sizes > 1e-10 * sizes[-1]
        L = (directions[:, kept] * np.sqrt(sizes[kept])).T * scale
        back = directions[:, kept] / np.sqrt(sizes[kept]) / scale[:, None]
        order = np.linalg.eigh(back.T @ removable[-1] @ back)[1][:, ::-1][:, :MAX_CHANNELS]
        self.L, self.back = order.T @ L, back @ order
        shares = np.array([np.trace(self.back.T @ each @ self.back) for each in removable])
        shares /= max(shares[-1], 1e-300)
        self.doublings = 1 + int(np.argmax(shares >= 0.999))
        self.span = 2 ** float(np.interp(0.75, shares, np.arange(1, MAX_DOUBLINGS + 1)))
        lengths = np.geomspace(1.0, max(reach * self.span, 4.0), slow + 1)[1:]
        poles = np.concatenate([np.zeros(plain), np.exp(-1 / lengths)])
        self.F, g = filter_bank(poles)
        self.channels = len(self.L)
        self.shift = np.kron(self.F, np.eye(self.channels))
        self.inject = np.kron(g[:, None], np.eye(self.channels))
        self.size = len(self.shift)
