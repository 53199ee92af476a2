"""Logs of known plants, drawn with the feedback, test signals and flaws that real logs have."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.linalg import solve_discrete_are
from scipy.signal import lfilter

from scream_ros.arrays import Array
from scream_ros.bench import plants
from scream_ros.bench.plants import Problem
from scream_ros.models.lqr import lqr, spectral_radius
from scream_ros.models.system import LinearSystem
from scream_ros.simulation.plants import LinearPlant

STEPS = 3000


def servos() -> Problem:
    """Three joints under position servos of about 2 Hz, at 100 Hz. The inputs are their targets."""
    stiffness = np.diag([100.0, 170, 250])
    A = np.block([[np.zeros((3, 3)), np.eye(3)], [-stiffness, -1.2 * np.sqrt(stiffness)]])
    system = LinearSystem.from_continuous(A, np.vstack([np.zeros((3, 3)), stiffness]), 0.01)
    plant = LinearPlant(system, {"load": system.B @ [1.0, 0.5, 0.3]})
    return Problem(plant, np.diag([1.0] * 3 + [0.01] * 3), np.eye(3))


PLANTS: dict[str, Callable[[], Problem]] = {
    "cart-pole": plants.cartpole,
    "arm": plants.arm,
    "crane": plants.crane,
    "oscillator": plants.oscillator,
    "flexible joint": plants.flexible_joint,
    "right-half-plane zero": plants.wrong_way,
    "two poles": plants.two_poles,
    "quadrotor": plants.quadrotor,
    "vessel": plants.vessel,
    "servos": servos,
}
# Each choice, with its share of the logs.
FEEDBACK = {"plain": 0.25, "saturated": 0.15, "filtered": 0.15, "chattering": 0.15}
FEEDBACK |= {"integrating": 0.1, "observing": 0.1, "late": 0.1}
SIGNALS = {"signs": 0.4, "noise": 0.2, "chirp": 0.1, "faint": 0.1, "steps": 0.05, "none": 0.15}
UNRECORDED = "a joint missing, which the feedback used"
SENSORS = {
    "all": 0.4,
    "positions": 0.15,
    "filtered velocities": 0.1,
    "a joint missing": 0.2,  # which few plants can be held without
    "an actuator's mode missing": 0.1,
    UNRECORDED: 0.05,
}
FLAWS = {"gusts": 0.6, "tone": 0.3, "friction": 0.25, "delay": 0.3, "lost rows": 0.2, "idle": 0.2}


@dataclass(frozen=True)
class DrawnLog:
    """`y` holds the states `seen`, and NaN in the rows that were lost."""

    plant: str
    feedback: str
    signal: str
    sensors: str
    flaws: tuple[str, ...]
    truth: LinearSystem  # its states are the joints' positions, their velocities, and any others
    joints: int
    delay: int
    seen: list[int]
    y: Array
    u: Array

    @property
    def well_excited(self) -> bool:
        """Whether it has a broadband test signal at full size, and no mode goes unseen."""
        return self.signal in ("signs", "noise") and "missing" not in self.sensors


def draw_log(seed: int, **chosen: str) -> DrawnLog:
    """The log with this number. Its `feedback`, `signal` and `sensors` may be `chosen`.

    A draw whose own feedback loses the plant is drawn again.
    """
    random = np.random.default_rng([15, seed])
    name = list(PLANTS)[seed % len(PLANTS)]
    while True:
        log = _draw(name, random, chosen)
        if log is not None:
            return log


def _draw(name: str, random: np.random.Generator, chosen: dict[str, str]) -> DrawnLog | None:
    problem = PLANTS[name]()
    system = problem.plant.system
    n, m, joints = system.states, system.inputs, system.states // 2
    feedback, signal, sensors = (
        chosen.get(part, str(random.choice(list(shares), p=list(shares.values()))))
        for part, shares in {"feedback": FEEDBACK, "signal": SIGNALS, "sensors": SENSORS}.items()
    )
    flaws = tuple(flaw for flaw, share in FLAWS.items() if random.random() < share)
    delay = int(random.integers(1, 3)) * ("delay" in flaws)
    K = lqr(system, problem.Q, problem.R * 10 ** random.uniform(0, 1.5))[0]
    if feedback == "plain" and spectral_radius(system.A) < 0.999 and random.random() < 0.5:
        feedback, K = "none", 0 * K
    seen = list(range(joints if sensors == "positions" else n))
    if "a joint missing" in sensors:
        hidden = random.integers(joints)
        seen = [state for state in seen if state % joints != hidden]
        K[:, hidden::joints] *= sensors == UNRECORDED
        if not np.delete(system.A[joints:, hidden], hidden).any():
            return None  # no log can show a joint that does not move the others
    closed = system.A - system.B @ K
    truth = _with_actuators(system, random) if sensors == "an actuator's mode missing" else system
    if not spectral_radius(truth.A - truth.B @ K @ np.eye(n, truth.states)) < 1:
        return None

    def response(w: Array) -> Array:
        x = np.zeros((len(w), n))
        for t in range(len(w) - 1):
            x[t + 1] = closed @ x[t] + w[t]
        return x

    # Noise and disturbances are sized by what random signs of amplitude 1 do to the plant.
    usual = response(_signal("signs", m, random)[:1000] @ system.B.T)
    size, effort = usual.std(axis=0), (usual @ K.T).std(axis=0)
    w = 0.02 * random.standard_normal((STEPS, m)) @ system.B.T
    shapes = {
        "gusts": lfilter([1.0], [1, -0.995], random.standard_normal(STEPS)),
        "tone": np.sin(random.uniform(0.03, 0.15) * np.arange(STEPS)),
    }
    for flaw, shape in shapes.items():
        if flaw in flaws:
            push = np.outer(shape, problem.plant.E[:, random.integers(problem.plant.E.shape[1])])
            w += push * 10 ** random.uniform(-0.5, 1) / np.max(response(push).std(axis=0) / size)
    test = _signal(signal, m, random)
    if "idle" in flaws:
        test, w = (np.vstack([part, np.zeros((STEPS // 2, part.shape[1]))]) for part in (test, w))
    noise = size * 10 ** random.uniform(-3, -1.5) * random.standard_normal((len(w), n))
    if sensors in ("positions", "filtered velocities"):
        noise /= 5  # velocities are taken from these positions
    friction = random.uniform(0.02, 0.08) * ("friction" in flaws)
    limit = random.uniform(1.5, 2.5) * np.hypot(effort, 1) if feedback == "saturated" else np.inf
    sensed = list(range(n)) if sensors == UNRECORDED else seen
    law = _law(feedback, system, K, size, sensed, random)
    smoothing = random.uniform(0.3, 0.7) * (sensors == "filtered velocities")
    driven = joints + np.abs(system.B[joints:] / size[joints:, None]).argmax(axis=0)
    against = friction * system.B * np.sign(system.B[driven, range(m)])

    y, u = np.zeros((len(w), n)), np.zeros((len(w), m))
    x = np.zeros(truth.states)
    for t in range(len(w)):
        y[t] = x[:n] + noise[t]
        if sensors in ("positions", "filtered velocities"):
            rate = (y[t] - y[t - 1])[:joints] / system.dt
            y[t, joints:] = smoothing * y[t - 1, joints:] + (1 - smoothing) * rate
        u[t] = np.minimum(np.maximum(law(y[t], u[t - 1]) + test[t], -limit), limit)
        push = w[t] - against @ np.sign(x[driven])
        x = truth.step(x, u[t - delay])
        x[:n] += push
        if t % 50 == 0 and not (np.abs(x[:n]) < 100 * size).all():
            return None

    if "lost rows" in flaws:
        lost = random.random(len(y)) < 0.03
        lost[[0, -1]] = False
        y[lost], u[lost] = np.nan, np.nan
    return DrawnLog(
        name, feedback, signal, sensors, flaws, truth, joints, delay, seen, y[:, seen], u
    )


def _law(
    kind: str,
    system: LinearSystem,
    K: Array,
    size: Array,
    sensed: list[int],
    random: np.random.Generator,
) -> Callable[[Array, Array], Array]:
    """Feedback of this kind around the gain K, from the readings and the last command."""
    n, m = system.B.shape
    memory = random.uniform(0.3, 0.7) * (kind == "filtered")
    relay = random.uniform(0.2, 0.5) * (kind == "chattering")
    slowest = 1 - spectral_radius(system.A - system.B @ K)
    reset = random.uniform(0.1, 0.5) * slowest * (kind == "integrating")
    # A Kalman filter for sensors whose noise is this share of the usual motion.
    C, noise = np.eye(n)[sensed], size[sensed] * 10 ** random.uniform(-2, -1)
    P = solve_discrete_are(system.A.T, C.T, system.B @ system.B.T, np.diag(noise**2))
    L = P @ C.T @ np.linalg.inv(C @ P @ C.T + np.diag(noise**2))
    x, before, total, filtered = np.zeros(n), np.zeros(n), np.zeros(n // 2), np.zeros(m)

    def law(y: Array, last: Array) -> Array:
        if kind == "observing":
            predicted = system.step(x, last)
            x[:] = predicted + L @ C @ (y - predicted)
        else:
            x[:], before[:] = before if kind == "late" else y, y
        total[:] += reset * y[: n // 2]
        filtered[:] = memory * filtered - (1 - memory) * (K @ x + K[:, : n // 2] @ total)
        return filtered + relay * np.sign(filtered)

    return law


def _with_actuators(system: LinearSystem, random: np.random.Generator) -> LinearSystem:
    """The plant, with each effort following its command through a mode of second order."""
    (n, m), speed, damping = system.B.shape, random.uniform(0.3, 1.2), random.uniform(0.1, 0.8)
    mode = LinearSystem.from_continuous(
        [[0.0, 1.0], [-(speed**2), -2 * damping * speed]], [[0.0], [speed**2]], 1
    )
    A, B = (np.kron(part, np.eye(m)) for part in (mode.A, mode.B))
    A = np.block([[system.A, system.B @ A[:m]], [np.zeros((2 * m, n)), A]])
    return LinearSystem(A, np.vstack([system.B @ B[:m], B]), system.dt)


def _signal(kind: str, inputs: int, random: np.random.Generator) -> Array:
    def signs(hold: int) -> Array:
        return np.repeat(random.choice([-1.0, 1.0], (STEPS // hold, inputs)), hold, axis=0)

    if kind == "noise":
        return lfilter([0.6], [1, -0.8], random.standard_normal((STEPS, inputs)), axis=0)
    if kind == "chirp":  # three sweeps, with each input at another point of its sweep
        share = (3 * np.arange(STEPS)[:, None] / STEPS + np.arange(inputs) / inputs) % 1
        return np.sin(np.cumsum(0.01 * 60**share, axis=0))
    return signs(300) if kind == "steps" else {"signs": 1, "faint": 0.1, "none": 0}[kind] * signs(5)
