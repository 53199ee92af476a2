"""Six more plants, each with a wrong model and one or two flaws that it was not told of."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from scream_ros.arrays import Array
from scream_ros.bench import plants
from scream_ros.bench.cases import HOPS, LEVELS
from scream_ros.bench.flaws import FLAWS, Flawed, Sizes
from scream_ros.control.algorithms import make_controller
from scream_ros.models.margins import delay_margin
from scream_ros.simulation.scenario import Force, Scenario
from scream_ros.simulation.signals import Gust, Noise, Signal, Steps, Sweep, Tones

PLANTS = {
    "crane": plants.crane,
    "oscillator": plants.oscillator,
    "flexible joint": plants.flexible_joint,
    "right-half-plane zero": plants.wrong_way,
    "two unstable modes": plants.two_poles,
    "three-joint arm": plants.hanging_arm,
}
LOST = 10  # times LQR's peak excursion on the same robot
LQR_LOST = 1000  # times its peak excursion on the flawless one


class Outcome(NamedTuple):
    """Of the true state and the effort exerted. Both are infinite if the robot was lost."""

    cost: float
    peak: float  # of √(xᵀQx)


@dataclass(frozen=True)
class FlawedCase:
    number: int
    plant: str
    disturbance: str
    faults: tuple[str, ...]
    scale: tuple[float, ...]
    scenario: Scenario
    duration: float

    def outcome(
        self, algorithm: str, bound: float, loop_gain: float = 1.0, **options: Any
    ) -> Outcome:
        """Run with the flaws. The robot is lost once its excursion passes `bound`."""
        run = Flawed(
            PLANTS[self.plant](), self._flawless[0], np.random.default_rng([12, self.number])
        )
        for name in self.faults:
            FLAWS[name](run)
        run.linkage.append(lambda t, u: loop_gain * u)
        return self._outcome(run.problem, *self._simulate(run, algorithm, bound, options))

    def baseline(self) -> Outcome | None:
        """LQR's outcome, if it holds the robot, also with 20% more or less loop gain."""
        if self._flawless[1].peak == np.inf:
            return None
        lqr = self.outcome("lqr", LQR_LOST * self._flawless[1].peak)
        others = (self.outcome("lqr", LOST * lqr.peak, gain) for gain in (0.8, 1.2))
        return lqr if lqr.peak < np.inf and all(each.peak < np.inf for each in others) else None

    @cached_property
    def _flawless(self) -> tuple[Sizes, Outcome]:
        problem = PLANTS[self.plant]()
        steps = round(self.duration / problem.plant.system.dt)
        feedback = make_controller("lqr", problem.plant.system, Q=problem.Q, R=problem.R).feedback
        none = np.zeros(0)
        blank = Sizes(none, none, none, min(delay_margin(feedback), 20.0), steps)
        x, u, lost = self._simulate(Flawed(problem, blank, np.random.default_rng()), "lqr", 1e9, {})
        sizes = blank._replace(
            effort=np.abs(u).max(axis=0),
            slew=np.abs(np.diff(u, axis=0)).max(axis=0),
            motion=np.sqrt(np.mean(x**2, axis=0)),
        )
        return sizes, self._outcome(problem, x, u, lost)

    def _simulate(
        self, run: Flawed, algorithm: str, bound: float, options: dict[str, Any]
    ) -> tuple[Array, Array, bool]:
        """Return the true distances from the setpoint, the efforts, and whether it was lost."""
        model, plant = run.problem, PLANTS[self.plant](self.scale).plant
        settings = {"Q": model.Q, "R": model.R, **run.options, **options}
        controller = make_controller(algorithm, model.plant.system, **settings)
        errors = np.zeros((run.sizes.steps, len(plant.x)))
        efforts = np.zeros((run.sizes.steps, len(model.R)))
        for t, force in enumerate(self.scenario.sample(plant, run.sizes.steps, self.number)):
            setpoint = None if run.setpoints is None else run.setpoints[t]
            error = errors[t] = plant.x if setpoint is None else plant.x - setpoint
            if not error.dot(model.Q).dot(error) <= bound**2:
                return errors, efforts, True
            y = plant.x
            for stage in run.sensor:
                y = stage(t, y)
            u = controller.act(y, setpoint, efforts[t - 1] if run.reports_effort else None)
            controller.learn()
            for stage in run.actuator:
                u = stage(t, u)
            efforts[t] = u
            for stage in run.linkage:
                u = stage(t, u)
            plant.advance(u, force)
            for stage in run.motion:
                plant.x = stage(t, plant.x)
        return errors, efforts, False

    @staticmethod
    def _outcome(problem: plants.Problem, x: Array, u: Array, lost: bool) -> Outcome:
        if lost:
            return Outcome(np.inf, np.inf)
        excursions = np.sum(x @ problem.Q * x, axis=1)
        return Outcome(float(excursions.sum() + np.sum(u @ problem.R * u)), excursions.max() ** 0.5)


def draw_flawed(number: int, duration: float = 40.0) -> FlawedCase:
    """Return case `number`: parameters within ±15%, one flaw, and a second one time in three."""
    random = np.random.default_rng([2027, number])
    signals: dict[str, tuple[Signal, str]] = {
        "tone-motor": (Tones(1.0, HOPS), "motor"),
        "tone-load": (Tones(1.0, HOPS), "load"),
        "one tone": (Tones(1.0, [random.uniform(0.3, 2)]), "load"),
        "sweep": (Sweep(1.0, 1.0, 0.7, 60.0), "load"),
        "steps": (Steps(np.divide(LEVELS, 3).tolist()), "motor"),
        "gust": (Gust(0.5, 2.0), "load"),
        "white": (Noise(1.0), "motor"),
    }
    disturbance = str(random.choice(list(signals)))
    scenario = Scenario([Force(*signals[disturbance]), Force(Noise(1 / 30), "motor")])
    faults = random.choice(len(FLAWS), 1 + (random.random() < 1 / 3), replace=False)
    names = tuple(list(FLAWS)[index] for index in sorted(faults))
    scale = tuple(random.uniform(0.85, 1.15, 2).tolist())
    plant = list(PLANTS)[number % len(PLANTS)]
    return FlawedCase(number, plant, disturbance, names, scale, scenario, duration)
