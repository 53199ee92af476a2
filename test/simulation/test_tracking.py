"""Robots that follow a reference, beside their untrimmed twins."""

import re
from importlib.util import find_spec

import numpy as np
import pytest
from numpy.testing import assert_allclose

from scream_ros import from_file
from scream_ros.errors import ScreamError
from scream_ros.runtime import events
from scream_ros.simulation import references
from scream_ros.simulation.demos import DEMOS
from scream_ros.simulation.options import Options
from scream_ros.simulation.score import Score
from scream_ros.simulation.servos import Base, Drive
from scream_ros.simulation.share import find_file
from scream_ros.simulation.world import make_world

NEEDS_PYBULLET = pytest.mark.skipif(not find_spec("pybullet"), reason="needs the `sim` extra")
ARM = pytest.param(DEMOS["trim"], marks=NEEDS_PYBULLET)


def drive(base, controller, wanted):
    """Return the true speeds."""
    speeds = []
    for reference in wanted:
        speeds.append(base.true)
        base.advance(controller.step(base.measure(), reference) if controller else reference)
    return np.array(speeds)


@pytest.mark.parametrize("motors", [Drive(0.03, 50, 0.9), Drive(0.6, 1, 1)], ids=["quick", "slow"])
def test_the_shipped_base_is_right_with_any_motors(motors):
    trim, base = from_file(find_file("base", "config")), Base([0, 0], drive=motors)
    planned = references.joystick(np.arange(0, 45, 0.02), [0.5, 1], np.random.default_rng(4))
    speeds = drive(base, trim, planned), drive(Base([0, 0], drive=motors), None, planned)
    trimmed, untrimmed = np.sqrt(np.mean((speeds - planned)[:, -500:] ** 2, axis=1))
    assert (trimmed < untrimmed / 3).all()

    drive(base, trim, np.zeros((250, 2)))
    steps = np.tile(np.repeat([[0.3, 0], [0, 0]], 150, axis=0), (5, 1))
    speed = drive(base, trim, steps)[:, 0]
    assert speed.reshape(5, -1).max(axis=1).min() > 0.29 * motors.gain
    assert -0.005 < speed.min() < speed.max() < 0.345
    assert not trim.step(base.measure(), [0, 0]).any()


def test_the_base_is_scored_by_its_true_speed_and_reads_the_mean_of_ten():
    world, speeds = make_world(Options(config="base")), []
    for _ in range(14):
        speeds.append(world.plants[0].true[0])
        world.advance(np.array([1.0, 0]))
    assert world.reading[0] == pytest.approx(np.mean([*speeds[-9:], 0.26]), abs=0.005)
    assert (
        f"speed off by {1e3 * np.sqrt(np.mean(np.square(speeds))):.2f} mm/s"
        in Score(world).summary()[0]
    )


@pytest.mark.parametrize("options", [ARM, DEMOS["base"], Options(config="trim", scenario="moves")])
def test_the_reference_unchanged_ties_with_the_twin(options):
    world = make_world(options)
    for _ in range(150):
        world.advance(world.reference)
    assert_allclose(world.costs[0], world.costs[1], rtol=1e-3)
    assert world.costs.all()
    changes = np.abs(world.plan - np.roll(world.plan, 1, axis=0))
    assert changes[0].max() < 1e-6 < changes.max() < 0.1  # it has no jump, nor where it repeats


def test_the_twin_follows_a_trajectory_from_outside():
    world = make_world(Options(config="trim"))
    world.aim(events.Trajectory(0.0, 0.0, [1], [1.0], [[0.5]], [[]], [[]]))
    for step in range(1, 151):
        world.advance(np.zeros(7))
        assert world.reference[1] == pytest.approx(min(step / 200, 0.5))
    assert world.plants[1].true[1] == pytest.approx(0.5, abs=0.02)


@pytest.mark.parametrize(
    ("options", "name"),
    [pytest.param(DEMOS["trim"], name, marks=NEEDS_PYBULLET) for name in ("a.gif", "a.png")]
    + [(DEMOS["base"], "a.png")],
)
def test_a_run_is_drawn(tmp_path, options, name):
    image = pytest.importorskip("PIL.Image")
    from scream_ros.simulation.figure import make_trace

    world = make_world(options)
    trace = make_trace(world, Options(plot=str(tmp_path / name)), "trimmed")
    for _ in range(12):
        world.advance(world.reference)
        trace.add()
    trace.save()
    with image.open(tmp_path / name) as drawn:
        assert drawn.n_frames == (3 if name.endswith("gif") else 1)


@pytest.mark.parametrize(
    ("config", "plant", "scenario", "message"),
    [
        ("trim", "linear", "", "'linear' is not one of servos, iiwa"),
        ("lds", "base", "", "'base' is not one of linear"),
        ("trim", "belt", "", "needs a state and a command of 1 values each"),
        ("lds", "", "reference: {kind: moves, reach: 1}", "a reference is for the plants servos"),
        ("base", "", "hardware: {delay: 0.1}", "of hardware only loss"),
        ("base", "", "base: {lag: 0}", "base.lag: must be above zero"),
        ("base", "", "reference: {kind: figure, reach: 1}", "only the plant `iiwa` has a hand"),
        ("base", "", "reference: {kind: moves, reach: [1, 1, 1]}", "needs 1 or 2 numbers, not 3"),
        ("base", "", "reference: {kind: star, reach: 1}", "reference.kind: 'star' is not one of"),
    ],
)
def test_what_does_not_fit_together_is_named(tmp_path, config, plant, scenario, message):
    (tmp_path / "s.yaml").write_text(scenario or "seed: 0")
    with pytest.raises(ScreamError, match=re.escape(message)):
        make_world(Options(config=config, plant=plant, scenario=str(tmp_path / "s.yaml")))
