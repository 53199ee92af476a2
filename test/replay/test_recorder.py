"""The node's recording is a standard bag, survives a power cut, and repeats its run."""

import errno
import shutil
import time
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from bag_making import STORE, rows

pytest.importorskip("plotly")

from mcap.reader import make_reader
from rosbags.highlevel import AnyReader

from scream_ros.bags.bag import Bag
from scream_ros.bags.recorder import STEPS, Recorder
from scream_ros.cli.main import main
from scream_ros.config.file import load_robot
from scream_ros.errors import ScreamError
from scream_ros.identification.comparison import Comparison
from scream_ros.identification.excitation import Excitation
from scream_ros.replay.verify import recorded_robot, verify
from scream_ros.runtime.pilot import Pilot
from scream_ros.simulation.file import load_scenario
from scream_ros.simulation.plants import CartPole
from scream_ros.simulation.share import find_file

CONFIG = find_file("pendulum", "config")
EVENTS = {
    40: ("authority", 0.5),
    60: ("frozen", True),
    90: ("frozen", False),
    150: ("forget", None),
}


def record(folder, steps=200, algorithm="scream", error=0.0):
    """Record as the node does, from a state in which something was already learned."""
    plant, pilot = CartPole().linear(), Pilot(load_robot(CONFIG))
    forces = load_scenario("tone-bob").stream(plant, 0)
    pilot.apply("algorithm", algorithm)
    for _ in range(100):
        plant.advance(pilot.step([1, *plant.x]), next(forces))
    with closing(Recorder(folder, CONFIG.read_text())) as recorder:
        recorder.event(0, "algorithm", algorithm)
        recorder.state(0, pilot.snapshot())
        x, u = np.empty((steps, 4)), np.empty((steps, 1))
        messages = rows(x, u)
        for t in range(steps):
            if t in EVENTS:
                recorder.event(t * 10**7, *EVENTS[t])
                pilot.apply(*EVENTS[t])
            x[t], u[t] = plant.x, pilot.step([1, *plant.x])
            for topic, _, message in next(messages), next(messages):
                data = bytes(STORE.serialize_cdr(message, message.__msgtype__))
                recorder.message(topic[1:], message.__msgtype__, data, t * 10**7)
            recorder.step(t * 10**7, [1, *x[t]], u[t] + (error if t == 120 else 0))
            plant.advance(u[t], next(forces))
    return x, u


def test_other_readers_open_it_and_every_type_is_standard(tmp_path):
    x, u = record(tmp_path / "bag")
    with AnyReader([tmp_path / "bag"]) as reader:
        assert all(connection.msgtype in STORE.types for connection in reader.connections)
        decoded = [
            (c.topic, reader.deserialize(data, c.msgtype)) for c, _, data in reader.messages()
        ]
        assert len(decoded) == reader.message_count
    steps = [message.data for topic, message in decoded if topic == STEPS]
    assert np.array_equal(steps, np.column_stack([np.ones(200), x, u]))
    with (tmp_path / "bag" / "bag_0.mcap").open("rb") as file:
        indexed = make_reader(file, validate_crcs=True)
        assert indexed.get_header().profile == "ros2"
        assert len(list(indexed.iter_messages(["/joint_states"]))) == 200


def test_it_verifies_and_replays_without_a_robot_file(tmp_path, capsys):
    record(tmp_path / "bag")
    assert main(["replay", str(tmp_path / "bag"), "--verify", "--out", str(tmp_path / "out")]) == 0
    output = capsys.readouterr().out
    assert "All 200 commands repeat" in output and "difference is 0." in output
    assert (tmp_path / "out" / "report.html").exists()


def test_the_nodes_own_feedback_never_confirms_a_model(tmp_path, monkeypatch, capsys):
    record(tmp_path / "bag")
    monkeypatch.setattr("scream_ros.replay.check.excitation", lambda *_: Excitation(1, True, ""))
    monkeypatch.setattr("scream_ros.replay.check.compare", lambda *_: Comparison("confirmed", ""))
    assert main(["replay", str(tmp_path / "bag"), "--out", str(tmp_path / "out")]) == 0
    assert "the node's commands are pure feedback" in capsys.readouterr().out


@pytest.mark.parametrize("error", [2e-9, np.nan])
def test_one_wrong_command_fails_the_verification(tmp_path, capsys, error):
    record(tmp_path / "bag", error=error)
    assert main(["replay", str(tmp_path / "bag"), "--verify"]) == 1
    assert "from step 121 of 200" in capsys.readouterr().err


def test_a_recording_of_version_1_still_opens(tmp_path, capsys):
    sample = Path(__file__).parents[1] / "samples" / "recording_v1.mcap"
    assert main(["replay", str(sample), "--verify", "--out", str(tmp_path)]) == 0
    assert "All 50 commands repeat" in capsys.readouterr().out


def test_a_recording_of_version_2_still_opens(tmp_path):
    sample = Path(__file__).parents[1] / "samples" / "recording_v2.mcap"
    assert main(["replay", str(sample), "--out", str(tmp_path)]) == 0
    bag = Bag(sample)
    repeated = verify(bag, recorded_robot(bag))
    assert repeated.steps == 50 and repeated.largest < 1e-5  # other NumPy builds round differently


def test_what_came_before_a_power_cut_is_on_the_disk(tmp_path):
    with closing(Recorder(tmp_path / "bag", "")) as recorder:
        for t in range(50):
            recorder.step(t, [t], [])
        recorder.event(50, "lapse")
        for attempt in range(600):
            time.sleep(0.05)
            cut = shutil.copy(tmp_path / "bag" / "bag_0.mcap", tmp_path / f"{attempt}.mcap")
            if cut.stat().st_size and STEPS in (bag := Bag(cut)).topics:
                break
    assert [message.data[0] for _, _, message in bag.messages([STEPS])] == list(range(50))
    assert "cut short" in bag.notes[0]


def test_a_full_disk_stops_the_recording_and_nothing_else(tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("os.fsync", full)
    with closing(Recorder(tmp_path / "bag", "")) as recorder:
        deadline = time.monotonic() + 30
        while not recorder.fault and time.monotonic() < deadline:
            recorder.step(0, [1], [2])
            time.sleep(0.01)
        recorder.event(1, "lapse")
    assert recorder.fault == "recording stopped: No space left on device"


def test_an_earlier_recording_is_never_replaced(tmp_path):
    with pytest.raises(ScreamError, match="exists already"):
        Recorder(tmp_path, "")
