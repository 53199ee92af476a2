"""Learning and wear outlive edits of the robot file, other runs, and earlier releases."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from live_robot import cart_pole
from played import Played

from scream_ros.config.file import load_robot
from scream_ros.errors import ScreamError
from scream_ros.stateful import under
from scream_ros.storage.policy import Policy, read_policy
from scream_ros.storage.store import Store

SAMPLES = Path(__file__).parents[1] / "samples"
MOTORS = {"sharing": {"actuators": ["a", "b", "c"], "u_max": 30, "rates": [1, 2, 4]}}


def run(path, changes=None, steps=200, robot=None, frozen=False):
    """Start from what is stored, fly, and save. Return the runtime and what was restored."""
    robot, store, found = robot or cart_pole(changes), Store(path), {}

    def restore(played):
        if allocator := played.runtime.commands.actuators.allocator:
            store.restore_wear(allocator)
            found["wear"] = allocator.worn()
        found["note"] = store.restore_policy(robot, played.controller)
        played.controller.frozen = frozen
        found["learned"] = played.controller.learned()

    played = Played(robot, prepare=restore)
    found["cost"] = played.fly(steps, delay=robot.delay)[2]
    allocator = played.runtime.commands.actuators.allocator
    store.save(Policy.of(robot, played.controller), allocator.worn() if allocator else {})
    return played, found


@pytest.fixture
def path(tmp_path):
    return tmp_path / "learned.npz"


@pytest.mark.parametrize("algorithm", ["scream", "ader", "ogd", "integral", "observer"])
def test_what_was_learned_comes_back_whole(path, algorithm):
    changes = {"controller.algorithm": algorithm}
    learned = run(path, changes)[0].controller.learned()
    restored = run(path, changes)[1]["learned"]
    assert learned.keys() == restored.keys() and learned
    for name in learned:
        np.testing.assert_allclose(restored[name], learned[name], rtol=1e-12, atol=1e-300)
    assert [file.name for file in path.parent.iterdir()] == [path.name]


def test_the_manual_defines_every_entry(path):
    run(path)
    manual = (Path(__file__).parents[2] / "docs" / "stored-data.md").read_text(encoding="utf-8")
    with np.load(path) as archive:
        assert not [name for name in archive if f"`{name}`" not in manual]


@pytest.mark.parametrize(
    ("edit", "fits"),
    [
        ({"cost.R": [0.010001]}, True),
        ({"model.B": [0, 0, 1.01, -2]}, True),
        ({"cost.R": [0.1]}, False),
        ({"delay": 0.02}, False),
        ({"controller.algorithm": "ader"}, False),
        ({"operating_point.state": [1, 0, 0, 0]}, False),
    ],
)
def test_a_policy_outlives_an_edit_and_returns_when_that_is_undone(path, edit, fits):
    learned, stored = run(path)[0].controller.learned(), path.read_bytes()
    assert ("starts from" in run(path, edit)[1]["note"]) == fits
    assert [file.read_bytes() for file in path.parent.glob("*set-aside*")] == [stored]
    np.testing.assert_array_equal(run(path)[1]["learned"]["policies"], learned["policies"])
    for changes in (edit, None, edit):
        run(path, changes, steps=1)
    assert len(list(path.parent.iterdir())) == 3


@pytest.mark.parametrize(
    "edit",
    [
        {**MOTORS, "cost.R": [0.1]},
        {**MOTORS, "controller.algorithm": "lqr"},
        {"sharing": {"actuators": ["c", "a", "b"], "u_max": 30}},
        {"sharing": {"actuators": ["new", "b"], "u_max": 30}},
        {},
    ],
)
def test_wear_goes_by_name_whatever_else_changes(path, edit):
    worn = run(path, MOTORS)[0].runtime.commands.actuators.allocator.worn()
    played, found = run(path, edit)
    if allocator := played.runtime.commands.actuators.allocator:
        assert found["wear"] == {name: worn.get(name, 0) for name in allocator.names}
        worn |= allocator.worn()
    assert run(path, MOTORS)[1]["wear"] == {name: worn[name] for name in "abc"}
    assert min(worn.values()) > 0


def test_a_run_under_lqr_leaves_the_policy_as_it_is(path):
    run(path)
    stored = path.read_bytes()
    run(path, {"controller.algorithm": "lqr"})
    assert path.read_bytes() == stored


def test_the_wear_of_two_processes_adds_up(path):
    stores, allocator = [Store(path), Store(path)], cart_pole(MOTORS).make_allocator()
    for store in stores:
        store.restore_wear(allocator)
    for store, wear in zip(stores * 2, [1, 10, 2, 20]):
        store.save(None, {"a": wear})
    assert json.loads(stores[0].wear_path.read_text())["wear"] == {"a": 22}


def test_restored_wear_is_evened_out(path):
    Store(path).save(None, {"a": 0, "b": 5, "c": 5})
    worn = run(path, MOTORS, 300)[0].runtime.commands.actuators.allocator.worn()
    assert worn["a"] == pytest.approx(worn["b"], rel=0.01) and worn["b"] < 5.5


@pytest.mark.parametrize("text", ["", "[1]", '{"version": 1, "wear": {"a": -1}}', '{"version": 9}'])
def test_a_damaged_wear_file_is_refused_and_kept(path, text):
    Store(path).wear_path.write_text(text)
    with pytest.raises(ScreamError, match="learned.wear.json: "):
        run(path, MOTORS)
    assert Store(path).wear_path.read_text() == text


@pytest.mark.parametrize("version", [1, 2, 3])
def test_a_learned_state_of_each_format_still_helps(tmp_path, path, version):
    robot = load_robot(SAMPLES / "robot-1.yaml")
    shutil.copy(SAMPLES / f"learned-{version}.npz", path)
    files = path, tmp_path / "new"
    restored, fresh = (run(file, steps=400, robot=robot, frozen=True)[1] for file in files)
    assert restored["cost"] < 0.7 * fresh["cost"]


@pytest.mark.parametrize("version", [1, 2])
def test_a_snapshot_of_an_earlier_release_keeps_its_policies(version):
    with np.load(SAMPLES / f"learned-{version}.npz") as archive:
        stored = under("learned.", archive)
    controller = load_robot(SAMPLES / "robot-1.yaml").make_controller()
    controller.restore(stored)
    learned = controller.learned()
    assert np.array_equal(learned["policies"][:6, 0], stored["learners.ensemble.decisions"])
    assert np.array_equal(learned["moments"], stored["learners.forecasters.moments"])
    assert controller.status().weights[:6].tolist() == [*stored["learners.ensemble.hedge.weights"]]


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize("first_run", [MOTORS, {}, {"cost.R": [1]}])
def test_the_wear_in_an_earlier_format_is_kept(path, version, first_run):
    shutil.copy(SAMPLES / f"worn-{version}.npz", path)
    with np.load(path) as archive:
        worn = dict(zip("abc", archive["wear.0.accumulated"]))
    found = run(path, first_run)[1]
    assert (found if "wear" in found else run(path, MOTORS)[1])["wear"] == worn


@pytest.mark.parametrize("name", ["worn-2.npz", "learned-3.npz"])
def test_any_flipped_bit_or_cut_is_harmless_or_refused_in_one_line(path, name):
    whole, good = (SAMPLES / name).read_bytes(), read_policy(SAMPLES / name)
    random = np.random.default_rng(0)
    directory = whole.index(b"PK\1\2")
    for place in [*random.integers(0, directory, 60), *random.integers(directory, len(whole), 140)]:
        damaged = bytearray(whole)
        damaged[place] ^= 1 << random.integers(8)
        path.write_bytes(damaged if place % 10 else whole[:place])
        try:
            found = read_policy(path)
        except ScreamError as error:
            assert "is damaged" in str(error) and "\n" not in str(error)
        else:
            np.testing.assert_equal(vars(found), vars(good))
