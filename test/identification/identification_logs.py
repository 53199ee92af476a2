"""Logs of known plants, from a literal simulation."""

import numpy as np
from scipy.signal import lfilter

from scream_ros.models.lqr import lqr
from scream_ros.models.system import LinearSystem
from scream_ros.simulation.plants import CartPole

DT = 0.01
PLANT = CartPole().linear(DT)
SYSTEM = PLANT.system
Q, R = np.diag([100.0, 100, 1, 1]), np.array([[0.01]])
K = lqr(SYSTEM, Q, R)[0]
NOISE = np.array([1e-4, 3e-4, 3e-3, 1e-2])
NAMES = ["p", "angle", "v", "rate"]


def forces(kind, steps, random):
    """On the cart and on the bob."""
    if kind == "gust":
        bob = lfilter([0.01], [1, -0.995], random.standard_normal(steps))
    else:  # a tone that hops half way
        bob = 0.3 * np.sin(np.cumsum(2 * np.pi * DT * np.where(np.arange(steps) < 1500, 0.9, 1.7)))
    return np.column_stack([0.1 * random.standard_normal(steps), bob])


def feedback(t, y, u, random):
    return -K @ y[t]


def exploring(t, y, u, random):
    return -K @ y[t] + random.choice([-4.0, 4.0])


def record(
    law=exploring,
    kind="tone",
    *,
    steps=3000,
    seed=0,
    noise=1.0,
    delay=0.0,
    lag=0.0,
    push=0.0,
    tilt=0.0,
):
    """The readings and the commands. `push` offsets the actuator, and `tilt` the angle sensor."""
    random = np.random.default_rng(seed)
    w = forces(kind, steps, random) @ PLANT.E.T
    x, effort, y, u = np.zeros(4), 0.0, np.zeros((steps, 4)), np.zeros((steps, 1))
    whole, part = int(delay), delay % 1
    for t in range(steps):
        y[t] = x + noise * NOISE * random.standard_normal(4) + [0, tilt, 0, 0]
        u[t] = law(t, y, u, random)
        effort = lag * effort + (1 - lag) * ((1 - part) * u[t - whole] + part * u[t - whole - 1])
        x = SYSTEM.A @ x + SYSTEM.B @ (effort + push) + w[t]
    return y, u


def error(system: LinearSystem, truth=SYSTEM, gain=K):
    """Of the closed-loop impulse response, relative to the truth's."""
    found, true = (
        np.array([np.linalg.matrix_power(s.A - s.B @ gain, j) @ s.B for j in range(200)])
        for s in (system, truth)
    )
    return np.linalg.norm(found - true) / np.linalg.norm(true)
