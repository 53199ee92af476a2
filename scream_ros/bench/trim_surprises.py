"""Drawn servos to which something happens after trim has learned them."""

import math
from typing import NamedTuple

import numpy as np

from scream_ros.arrays import Array
from scream_ros.control.scream_trim import ScreamTrim
from scream_ros.simulation import references
from scream_ros.simulation.servos import Servo

DT, LIMIT, AMPLITUDE = 0.01, 0.1, 0.004
SURPRISE, END = 3500, 7000  # steps
SURPRISES = (
    "the load triples", "50 ms more delay", "the servo saturates", "a wall", "a dead axis",
    "a frozen sensor",
)  # fmt: skip
REFERENCES = (
    references.moves, references.wander, references.cycle, references.joystick, references.steps
)  # fmt: skip


class Outcome(NamedTuple):
    """Errors are the true ones, over the untrimmed robot's, from the surprise on."""

    surprise: str
    rms: float
    peak: float
    pushing: float  # the largest |v| / limit once the reference has been in the wall for a second


class Case:
    """A servo, its reference and its surprise, all drawn from a number."""

    def __init__(self, number: int) -> None:
        random = np.random.default_rng(number)
        self.surprise = SURPRISES[number % len(SURPRISES)]
        bandwidth = math.exp(random.uniform(math.log(8), math.log(60)))
        self.servo = servo = Servo(
            [0], DT, int(random.integers(6)), bandwidth, random.uniform(0.2, 1.1)
        )
        servo.friction, servo.weight, servo.tone = (
            bandwidth**2 * random.uniform(0, [0.003, 0.02, 0.005]) * (random.random(3) < 0.7)
        )
        servo.pitch = math.tau * random.uniform(0.2, 2)
        shape, reach = REFERENCES[random.integers(len(REFERENCES))], random.uniform(0.1, 0.6, 1)
        self.reference: Array = shape(DT * np.arange(END, dtype=np.float64), reach, random)[:, 0]
        self._share, self._reading = random.uniform(0.2, 0.9), 0.0

    def measure(self, step: int) -> float:
        if step < SURPRISE or self.surprise != "a frozen sensor":
            self._reading = float(self.servo.measure()[0])
        return self._reading

    def advance(self, step: int, command: Array) -> None:
        if step == SURPRISE:
            self._strike()
        dead = step >= SURPRISE and self.surprise == "a dead axis"
        self.servo.advance(self.reference[SURPRISE, None] if dead else command)

    def _strike(self) -> None:
        servo, coming = self.servo, self.reference[SURPRISE:]
        if self.surprise == "the load triples":
            servo.load, servo.weight = 3.0, 3 * servo.weight
        elif self.surprise == "50 ms more delay":
            servo.on_the_way.extend([coming[:1]] * 5)
        elif self.surprise == "the servo saturates":
            speeds = np.diff(coming[::20]) / (20 * DT)
            accelerating = np.abs(np.diff(speeds)).max() / (20 * DT)
            servo.strength = servo.weight + servo.friction + self._share * accelerating
        elif self.surprise == "a wall":
            servo.wall = max(coming[0], np.quantile(coming, self._share))


def survive(numbers: range) -> list[Outcome]:
    """Run the cases as the axes of one `ScreamTrim`, and again without it."""
    trim = ScreamTrim(len(numbers), DT, limit=LIMIT, amplitude=AMPLITUDE, seed=numbers[0])
    cases = [Case(number) for number in numbers]
    (y, v), (plain, _) = follow(cases, trim), follow([Case(number) for number in numbers], None)
    outcomes = []
    for case, ours, theirs, pushed in zip(cases, y.T, plain.T, v.T):
        e, e0 = ((each - case.reference)[SURPRISE:] for each in (ours, theirs))
        second = round(1 / DT)
        beyond = (case.reference > case.servo.wall + AMPLITUDE) & (ours >= case.servo.wall)
        beyond[:SURPRISE] = False
        touching = np.convolve(beyond, np.ones(second))[:END] == second
        outcomes.append(
            Outcome(
                case.surprise,
                float(np.linalg.norm(e) / np.linalg.norm(e0)),
                float(np.abs(e).max() / np.abs(e0).max()),
                float(np.abs(pushed[touching]).max(initial=0) / LIMIT),
            )
        )
    return outcomes


def follow(cases: list[Case], trim: ScreamTrim | None) -> tuple[Array, Array]:
    """Return the true positions and the corrections, with a row for each step."""
    wanted = np.array([case.reference for case in cases]).T
    y, v = np.zeros((2, *wanted.shape))
    for step, r in enumerate(wanted):
        command = trim.step([case.measure(step) for case in cases], r) if trim else r
        y[step], v[step] = [case.servo.true[0] for case in cases], command - r
        for case, each in zip(cases, command[:, None]):
            case.advance(step, each)
    return y, v
