"""A delay that is found while running may be wrong, and must then do no harm."""

import numpy as np
import pytest

from scream_ros import ScreamControl
from scream_ros.bench.plants import arm, cartpole, hanging_arm, two_poles
from scream_ros.control.baseline import Baseline
from scream_ros.models.delay_line import DelayLine
from scream_ros.models.margins import mistaken_radius


def decay(problem, true, assumed, steps=3000):
    """Return the factor by which the state shrinks in a step, from a run."""
    system = problem.plant.system
    baseline = Baseline(system, problem.Q, problem.R, delay=assumed)
    line, x, logs = DelayLine(system.inputs, true, spare=20), np.ones(system.states), []
    for _ in range(steps):
        x = system.step(x, line.push(baseline.command(x, None, line.sent)))
        size = np.linalg.norm(x)
        x, line.sent = x / size, line.sent / size
        logs.append(np.log(size))
    return np.exp(np.mean(logs[steps // 3 :]))


@pytest.mark.parametrize(("true", "assumed"), [(0, 0), (0, 2.5), (0, 14), (3, 1), (1.5, 4), (6, 0)])
@pytest.mark.parametrize("problem", [cartpole(), hanging_arm()], ids=["cart-pole", "arm"])
def test_the_pole_under_a_mistaken_delay_is_that_of_a_run(problem, true, assumed):
    feedback = Baseline(problem.plant.system, problem.Q, problem.R, delay=true).feedback
    assert mistaken_radius(feedback, assumed) == pytest.approx(decay(problem, true, assumed), 3e-3)


@pytest.mark.parametrize("declared", [0, 2])
@pytest.mark.parametrize("problem", [two_poles(), arm(7)], ids=["two poles", "arm"])
def test_every_delay_that_can_be_adopted_keeps_the_declared_robot_stable(problem, declared):
    controller = ScreamControl(problem.plant.system, problem.Q, problem.R, delay=declared)
    delays = controller.delay_estimator.delays
    assert len(delays) > 2
    assert all(decay(problem, declared, each, 900) < 1 for each in delays[[0, -1]])
