import numpy as np
import pytest
from numpy.testing import assert_allclose

from scream_ros.config.file import load_robot
from scream_ros.errors import ScreamError
from scream_ros.simulation.demos import DEMOS, complete, node_arguments
from scream_ros.simulation.options import Options
from scream_ros.simulation.plants import CartPole
from scream_ros.simulation.score import Score
from scream_ros.simulation.share import share_folder
from scream_ros.simulation.world import make_world


def pendulum(**changes):
    return Options(**{"config": "pendulum", "plant": "cartpole", "scenario": "tone-bob", **changes})


def drive(world, algorithm, steps, after_step=bool):
    robot = world.robot
    controller = robot.make_controller(algorithm)
    for _ in range(steps):
        world.advance(robot.u0 + controller.step(robot.deviation(world.reading)))
        after_step()


def test_every_demo_has_a_robot_file_and_every_shipped_one_can_be_armed():
    paths = list((share_folder() / "config").glob("*.yaml"))
    assert {path.stem for path in paths} >= set(DEMOS)
    for path in paths:
        assert load_robot(path).unfit_to_arm() is None


@pytest.mark.parametrize("name", ["pendulum", "cartpole", "motors"])
def test_the_cartpoles_robot_files_hold_its_equations(name):
    system, exact = (
        load_robot(share_folder() / f"config/{name}.yaml").system,
        CartPole().linear().system,
    )
    assert_allclose(np.hstack([system.A, system.B]), np.hstack([exact.A, exact.B]), atol=1e-12)


@pytest.mark.parametrize("options", [pendulum(), DEMOS["lds"], DEMOS["arm"]])
def test_lqr_costs_what_its_twin_costs(options):
    world = make_world(options)
    drive(world, "lqr", 300)
    assert world.costs[0] == pytest.approx(world.costs[1], rel=1e-9)
    assert world.costs[0] > 0


def test_the_twin_balances_on_positions_alone():
    world = make_world(pendulum(scenario="rough"))
    assert np.isnan(world.reading[2:]).all()
    for _ in range(600):
        world.advance(np.zeros(1))
        assert abs(world.twin.plant.x[1]) < 0.5
    assert f"left its envelope at {world.left_envelope:.2f} s" in Score(world).summary()[1]


def test_each_motor_is_limited_and_worn_on_its_own():
    world = make_world(pendulum(config="motors"))
    world.advance(np.array([1.0, -2.0, 100.0]))
    assert_allclose(world.rig.effort, [1 - 2 + 6])
    wear = Score(world).summary()[-1]
    assert "large 0.01, medium 0.04, small 0.24" in wear
    assert f"{0.09 / 1.75:.6g} under the best fixed split" in wear


@pytest.mark.parametrize(("name", "start"), [("run.png", b"\x89PNG"), ("run.gif", b"GIF8")])
def test_a_plot_is_drawn_and_never_overwritten_unasked(tmp_path, name, start):
    pytest.importorskip("matplotlib")
    from scream_ros.simulation.figure import Trace

    options = pendulum(plot=str(tmp_path / name))
    world = make_world(options)
    trace = Trace(world, options, "ours")
    drive(world, "lqr", 30, trace.add)
    trace.save()
    assert (tmp_path / name).read_bytes().startswith(start)
    with pytest.raises(ScreamError, match="exists"):
        Trace(world, options, "ours")


def test_identifying_withholds_the_model_and_the_best_gain(tmp_path):
    options = pendulum(identify=True, gui=False)
    world = make_world(options)
    assert "identify:=true" in node_arguments(options, world, tmp_path)["controller"]
    given = load_robot(tmp_path / "pendulum.yaml", need_model=False)
    assert given.model is None
    assert not np.allclose(given.K, world.robot.make_controller("lqr").K, rtol=0.2)


def test_launch_arguments_are_read_as_people_type_them(monkeypatch):
    monkeypatch.delenv("DISPLAY", raising=False)
    options = complete("lds", Options.of({"duration": "30", "lockstep": "True", "gui": "true"}))
    assert (options.duration, options.lockstep, options.gui) == (30, True, False)
    assert options.scenario == "tones"


@pytest.mark.parametrize(
    "given", [{"duration": "-1"}, {"duration": "nan"}, {"gui": "maybe"}, {"algorithm": "pid"}]
)
def test_a_bad_option_is_named(given):
    with pytest.raises(ScreamError, match=f"^{next(iter(given))}: "):
        Options.of(given)
