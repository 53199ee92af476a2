"""Randomly drawn robots that differ from the controller's model."""

from dataclasses import dataclass

import numpy as np

from scream_ros.bench.plants import Problem, arm, cartpole
from scream_ros.control.algorithms import make_controller
from scream_ros.control.controller import Controller
from scream_ros.simulation.loop import Run, simulate
from scream_ros.simulation.rig import Hardware, Rig
from scream_ros.simulation.scenario import Force, Scenario
from scream_ros.simulation.signals import Gust, Kick, Noise, Signal, Steps, Sweep, Tones

DT = 0.01
HOPS = (0.5, 1.7, 0.9, 1.3, 0.4, 2.0, 0.7, 1.1)
LEVELS = (2, -1, 3, -2.5, 0.5, -3, 1.5, -0.5)
QUIET = 600.0  # seconds


@dataclass(frozen=True)
class Family:
    """What differs between the two plants, in their own units."""

    parameters: int
    motor: str  # the channel at the first actuator
    load: str  # the channel at the far end
    push: float  # the size of a tone on the load
    kick: tuple[float, float]  # the hardest blow at the motor, and at the load
    noise: tuple[float, ...]
    quantum: tuple[float, ...]
    envelope: tuple[float, ...]  # past this the plant has fallen


FAMILIES = {
    "cart-pole": Family(
        3, "cart", "bob", 0.3, (3.0, 0.25),
        (1e-4, 3e-4, 3e-3, 1e-2), (5e-5, 1.5e-3, 5e-3, 1.5e-2), (2.0, 0.6, np.inf, np.inf),
    ),
    "arm": Family(
        4, "base", "tip", 3.0, (2.0, 3.0),
        (3e-4, 3e-4, 1e-2, 1e-2), (1.5e-3, 1.5e-3, 1.5e-2, 1.5e-2), (1.0, 1.0, np.inf, np.inf),
    ),
}  # fmt: skip


@dataclass(frozen=True)
class Case:
    """One robot, its faults and what shakes it. `faults` names what was drawn."""

    number: int
    plant: str
    disturbance: str
    faults: tuple[str, ...]
    scale: tuple[float, ...]
    scenario: Scenario
    u_max: float
    steps: int

    def problem(self, true: bool) -> Problem:
        scale = self.scale if true else 1.0
        return cartpole(DT, scale) if self.plant == "cart-pole" else arm(2, DT, scale)

    def controller(self, algorithm: str, **options: object) -> Controller:
        model = self.problem(true=False)
        return make_controller(
            algorithm, model.plant.system, Q=model.Q, R=model.R, u_max=self.u_max, **options
        )

    def run(self, controller: Controller) -> Run:
        plant = self.problem(true=True).plant
        forces = self.scenario.sample(plant, self.steps, self.number)
        rig = Rig(plant, self.scenario.hardware, self.number)
        return simulate(rig, controller, forces, FAMILIES[self.plant].envelope)


def draw(number: int, duration: float = 120.0) -> Case:
    """Return case `number`. Masses, lengths and delay are always drawn; other faults by chance."""
    random = np.random.default_rng([2023, number])
    plant = "arm" if number % 3 == 2 else "cart-pole"
    family = FAMILIES[plant]
    signals: dict[str, tuple[Signal, str]] = {
        "tone-motor": (Tones(3.0, HOPS), family.motor),
        "tone-load": (Tones(family.push, HOPS), family.load),
        "sweep": (Sweep(family.push, 1.0, 0.7, 60.0), family.load),
        "steps": (Steps(LEVELS), family.motor),
        "gust": (Gust(family.push / 3, 2.0), family.load),
        "white": (Noise(3.0), family.motor),
    }
    disturbance = str(random.choice(list(signals)))
    chances = {
        "noise": 0.5, "quantisation": 0.3, "friction": 0.3, "saturation": 0.3, "kick": 0.3,
        "quiet": 0.1,
    }  # fmt: skip
    faults = [name for name, chance in chances.items() if random.random() < chance]
    start = QUIET if "quiet" in faults else 0.0
    forces = [Force(*signals[disturbance], start), Force(Noise(0.1), family.motor, start)]
    if "kick" in faults:
        where = int(random.integers(2))
        impulse = family.kick[where] * random.uniform(0.3, 1) * random.choice([-1, 1])
        when = start + duration * random.uniform(0.05, 0.95)
        forces.append(Force(Kick(impulse), (family.motor, family.load)[where], when))
    u_max = random.uniform(4, 15) if "saturation" in faults else 40.0
    delay = int(random.integers(4))
    hardware = Hardware(
        noise=family.noise if "noise" in faults else 0.0,
        quantum=family.quantum if "quantisation" in faults else 0.0,
        friction=random.uniform(0.1, 3.0) if "friction" in faults else 0.0,
        delay=delay * DT,
        u_max=u_max,
    )
    scale = tuple(random.uniform(0.7, 1.3, family.parameters).tolist())
    steps = round((start + duration) / DT)
    names = (f"delay {delay}", *faults)
    return Case(number, plant, disturbance, names, scale, Scenario(forces, hardware), u_max, steps)
