"""Scream.Control on robots that differ from its model."""

import re
from pathlib import Path

import numpy as np
import pytest
from controllers import plain

from scream_ros import ScreamControl
from scream_ros.bench.cases import FAMILIES, draw
from scream_ros.bench.plants import arm, cartpole, masses
from scream_ros.bench.robustness import share
from scream_ros.safety import constants
from scream_ros.simulation.file import load_scenario
from scream_ros.simulation.loop import simulate
from scream_ros.simulation.rig import Hardware, Rig
from scream_ros.simulation.scenario import Force, Scenario
from scream_ros.simulation.signals import Kick, Noise, Tones

NOISE = FAMILIES["cart-pole"].noise
TONE_BOB = load_scenario("tone-bob")


def compare(problem, scenario, hardware, steps=3000, **options):
    """Return Scream.Control's cost over LQR's, and the controller."""
    plant, costs = problem.plant, []
    settings = (plant.system, problem.Q, problem.R)
    ours = ScreamControl(*settings, **{**problem.options, **options})
    for controller in (ours, plain(*settings, **{**problem.options, **options})):
        plant.reset(0.0)
        run = simulate(Rig(plant, hardware), controller, scenario.sample(plant, steps), 1e3)
        costs.append(np.inf if run.fell else run.cost(problem.Q, problem.R).sum())
    return costs[0] / costs[1], ours


@pytest.mark.parametrize("noise", [0.0, NOISE], ids=["clean", "noisy"])
@pytest.mark.parametrize("delay", [0, 1, 2, 3])
def test_an_undeclared_delay_is_found_and_compensated(delay, noise):
    ratio, ours = compare(cartpole(), TONE_BOB, Hardware(delay=0.01 * delay, noise=noise))
    assert ours.status().delay == pytest.approx(delay, abs=0.5)
    assert ratio < 0.35


@pytest.mark.parametrize("seed", range(16))
def test_white_noise_is_not_taken_for_a_delay(seed):
    problem = masses()
    plant, controller = problem.plant, ScreamControl(problem.plant.system, problem.Q, problem.R)
    forces = Scenario([Force(Noise(3.0), "second")]).sample(plant, 600, seed)
    simulate(Rig(plant), controller, forces)
    assert controller.status().delay == 0


def test_a_snapshot_carries_the_estimated_delay():
    _, ours = compare(cartpole(), TONE_BOB, Hardware(delay=0.02), steps=500)
    problem = cartpole()
    twin = ScreamControl(problem.plant.system, problem.Q, problem.R, u_max=40)
    twin.restore(ours.snapshot())
    assert twin.status().delay == ours.status().delay > 1
    for x in np.random.default_rng(0).normal(0, 1e-3, (200, 4)):
        assert twin.step(x) == ours.step(x)


@pytest.mark.parametrize("u_max", [6, 8])
def test_feedback_keeps_its_headroom(u_max):
    ratio, _ = compare(cartpole(), TONE_BOB, Hardware(noise=NOISE, delay=0.01), u_max=u_max)
    assert ratio < 1


@pytest.mark.parametrize("du_max", [150, 400])
def test_the_learned_term_leaves_a_rate_limit_to_the_feedback(du_max):
    assert compare(cartpole(), TONE_BOB, Hardware(), steps=6500, du_max=du_max)[0] < 0.7


def test_a_kick_after_a_spell_of_sensor_noise_is_left_to_the_feedback():
    scenario = Scenario([Force(Kick(2.0), "cart", start=40), Force(Noise(0.1), "cart")])
    assert compare(cartpole(), scenario, Hardware(noise=NOISE), steps=4500)[0] < 1.05


def test_it_gives_way_while_the_actuator_does_not_deliver_and_then_returns():
    problem = arm()
    plant, controller = problem.plant, ScreamControl(problem.plant.system, problem.Q, problem.R)
    fades, reasons = [], []
    for t in range(2500):
        u = controller.act(plant.x) * (0.5 if 1000 <= t < 1100 else 1)
        controller.learn(applied=u)
        plant.advance(u, np.array([0.0, 3 * np.sin(0.05 * t)]))
        fades.append(controller.status().fade)
        reasons.append(controller.status().reason)
    assert fades[999] > 0.9 and fades[1099] < 0.05 and fades[-1] > 0.8
    assert "does not deliver" in reasons[1099]


def test_learning_that_does_harm_is_locked_out_and_says_so():
    """The policy learned for a tone is frozen and turned around."""
    problem = cartpole()
    plant, controller = problem.plant, ScreamControl(problem.plant.system, problem.Q, problem.R)
    simulate(
        Rig(plant), controller, Scenario([Force(Tones(0.3, [0.4]), "bob")]).sample(plant, 1000)
    )
    controller.frozen = True
    learned = controller.learned()
    controller.adopt({**learned, "policies": -learned["policies"]})
    forces, costs = Scenario([Force(Tones(0.3, [0.4]), "bob")]).sample(plant, 12_000), []
    for each in (controller, plain(plant.system, problem.Q, problem.R)):
        plant.reset(0.0)
        each.gap()
        costs.append(simulate(Rig(plant), each, forces).cost(problem.Q, problem.R).sum())
    assert costs[0] < 1.15 * costs[1]
    assert controller.status().fade < 0.01
    assert "cost more than it saved" in controller.status().reason


@pytest.mark.parametrize(
    "number", [n for n in range(20) if not {"quiet", "kick"} & {*draw(n).faults}]
)
def test_drawn_robots_are_held_wherever_lqr_holds_them(number):
    """Kicks are left to the benchmark: the hardest go either way, for LQR too."""
    assert not np.isinf(share(draw(number, duration=30)))


@pytest.mark.parametrize(
    "number",
    [511, 691, 140, 920, 857, 2675, 342],
    ids=[
        "hop", "hop, delay", "hop, weak arm", "hop, weaker arm", "held elbow", "slipping arm",
        "lasting saturation",
    ],
)  # fmt: skip
def test_drawn_robots_on_which_learning_is_tempted_to_harm(number):
    assert share(draw(number, duration=65)) < 1.05


def test_the_manual_lists_every_constant_with_its_value():
    page = (Path(__file__).parents[2] / "docs/safety.md").read_text()
    listed = {name: float(value) for name, value in re.findall(r"\| `([A-Z]+)` \| (\S+)", page)}
    assert listed == {name: value for name, value in vars(constants).items() if name.isupper()}
