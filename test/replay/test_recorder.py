"""The node's recording is a standard bag, survives a power cut, and repeats its run."""

import errno
import json
import shutil
import time
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from bag_making import STORE, joint_state, rows
from played import Played

pytest.importorskip("plotly")

from mcap.reader import make_reader
from rosbags.highlevel import AnyReader

from scream_ros.bags.bag import Bag
from scream_ros.bags.recorder import STEPS, Recorder
from scream_ros.cli.main import main
from scream_ros.config.file import load_robot
from scream_ros.errors import ScreamError
from scream_ros.identification.comparison import ModelCheck
from scream_ros.runtime import events
from scream_ros.simulation.file import load_scenario
from scream_ros.simulation.plants import CartPole
from scream_ros.simulation.share import find_file

CONFIG = find_file("pendulum", "config")
SAMPLES = Path(__file__).parents[1] / "samples"
EVENTS = {
    40: (events.Tune, False, 0.5),
    60: (events.Tune, True, None),
    90: (events.Tune, False, None),
    150: (events.Forget,),
}


def record(folder, steps=200, error=0.0):
    """Record as the node does, from a state in which something was already learned."""
    robot, plant, recorders = load_robot(CONFIG), CartPole().linear(), []
    forces, earlier = load_scenario("tone-bob").stream(plant, 0), Played(robot)
    earlier.fly(300)

    def prepare(played):
        played.controller.adopt(earlier.controller.learned())
        recorders.append(Recorder(folder, played.runtime))
        played.watchers.append(note)

    def note(event, sent):
        wrong = error if sent and t == 120 else 0
        recorders[0].handled(max(t, 0) * 10**7, event, [[u + wrong for u in each] for each in sent])

    t = -1
    played = Played(robot, prepare=prepare)
    with closing(recorders[0]) as recorder:
        x, u = np.empty((steps, 4)), np.empty((steps, 1))
        messages = rows(x, u)
        for t in range(steps):
            if t in EVENTS:
                played.post(*EVENTS[t])
            x[t], u[t] = plant.x, played.step(*plant.x)
            for topic, _, message in next(messages), next(messages):
                data = bytes(STORE.serialize_cdr(message, message.__msgtype__))
                recorder.message(topic[1:], message.__msgtype__, data, t * 10**7)
            plant.advance(u[t], next(forces))
    return x, u


def recorder_in(folder):
    return Recorder(folder, Played(load_robot(CONFIG)).runtime)


def test_other_readers_open_it_and_every_type_is_standard(tmp_path):
    x, u = record(tmp_path / "bag")
    with AnyReader([tmp_path / "bag"]) as reader:
        assert all(connection.msgtype in STORE.types for connection in reader.connections)
        decoded = [
            (c.topic, reader.deserialize(data, c.msgtype)) for c, _, data in reader.messages()
        ]
        assert len(decoded) == reader.message_count
    steps = [message.data for topic, message in decoded if topic == STEPS]
    assert np.array_equal(np.delete(steps, [5, 6], axis=1), np.column_stack([np.ones(200), x, u]))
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
    monkeypatch.setattr("scream_ros.replay.check.compare", lambda *_: ModelCheck("confirmed", ""))
    assert main(["replay", str(tmp_path / "bag"), "--out", str(tmp_path / "out")]) == 0
    assert "the node's commands are pure feedback" in capsys.readouterr().out


@pytest.mark.parametrize("error", [2e-9, np.nan])
def test_one_wrong_command_fails_the_verification(tmp_path, capsys, error):
    record(tmp_path / "bag", error=error)
    assert main(["replay", str(tmp_path / "bag"), "--verify"]) == 1
    assert "from step 121 of 200" in capsys.readouterr().err


@pytest.mark.parametrize("version", [1, 2])
def test_a_recording_of_an_earlier_format_opens_and_says_who_can_verify_it(
    tmp_path, capsys, version
):
    sample = str(SAMPLES / f"recording_v{version}.mcap")
    assert main(["replay", sample, "--out", str(tmp_path)]) == 0
    assert json.loads((tmp_path / "summary.json").read_text())["steps"] == 50
    assert main(["replay", sample, "--verify"]) == 1
    assert "needs the release that recorded it" in capsys.readouterr().err


def test_what_came_before_a_power_cut_is_on_the_disk(tmp_path):
    with closing(recorder_in(tmp_path / "bag")) as recorder:
        for t in range(50):
            recorder.handled(t, events.Sample(0, 0, [t]), [[0]])
        recorder.handled(50, events.Reset(0), [])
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
    with closing(recorder_in(tmp_path / "bag")) as recorder:
        deadline = time.monotonic() + 30
        while not recorder.fault and time.monotonic() < deadline:
            recorder.handled(0, events.Sample(0, 0, [1]), [[2]])
            time.sleep(0.01)
        recorder.handled(1, events.Reset(0), [])
    assert recorder.fault == "recording stopped: No space left on device"


def test_an_earlier_recording_is_never_replaced(tmp_path):
    with pytest.raises(ScreamError, match="exists already"):
        recorder_in(tmp_path)


def test_the_spare_bytes_of_fast_dds_are_not_recorded(tmp_path):
    message = joint_state(1, [0.5, 2], [3, 4])
    with closing(recorder_in(tmp_path / "bag")) as recorder:
        data = bytes(STORE.serialize_cdr(message, message.__msgtype__))
        recorder.message("joint_states", message.__msgtype__, data + bytes(4), 1)
    with AnyReader([tmp_path / "bag"]) as reader:
        read = {c.topic: reader.deserialize(data, c.msgtype) for c, _, data in reader.messages()}
    assert read["/joint_states"].velocity.tolist() == [3, 4]
