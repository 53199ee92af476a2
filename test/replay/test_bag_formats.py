"""Every kind of bag gives back the messages that went into it, as far as they survive."""

import shutil
import sqlite3
from contextlib import closing

import numpy as np
import pytest
from bag_making import STORE, WALL, floats, make, write

pytest.importorskip("mcap")

from mcap.writer import CompressionType, Writer
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from scream_ros.bags.bag import Bag
from scream_ros.errors import ScreamError

KIND = "std_msgs/msg/Float64MultiArray"
SPARE = b"as Fast DDS"  # leaves bytes after some messages


def counting(start, stop, topic="/commands"):
    noise = np.random.default_rng(0).random((stop, 20))  # so that it does not compress away
    return [(topic, WALL + i, floats([i, *noise[i]])) for i in range(start, stop)]


def read(path, topic="/commands"):
    bag = Bag(path)
    values = [message.data[0] for _, _, message in bag.messages([topic])]
    assert bag.topics[topic].count >= len(values)
    return values, " ".join(bag.notes)


def cut(file, share):
    file.write_bytes(file.read_bytes()[: int(share * file.stat().st_size) // 4096 * 4096])


def bare_mcap(path, messages, **options):
    with path.open("wb") as file:
        writer = Writer(file, **options)
        writer.start("ros2")
        channel = writer.register_channel("/commands", "cdr", writer.register_schema(KIND, "", b""))
        for _, time, message in messages:
            writer.add_message(
                channel, time, bytes(STORE.serialize_cdr(message, KIND)) + SPARE, time
            )
        writer.finish()
    return path


@pytest.mark.parametrize(
    ("storage", "compression"),
    [("mcap", c) for c in (None, "FILE", "MESSAGE", "STORAGE")]
    + [("sqlite3", c) for c in (None, "FILE", "MESSAGE")],
)
def test_rosbag2_as_folder_without_metadata_and_as_bare_file(tmp_path, storage, compression):
    folder = write(tmp_path / "a bag", counting(0, 50), storage, compression)
    folder = folder.rename(tmp_path / "odd?name#1%41")
    expected = (list(range(50)), "")
    assert read(folder) == read(folder / "metadata.yaml") == expected
    (folder / "metadata.yaml").write_bytes(b"\0\0")
    assert read(folder) == expected
    (folder / "metadata.yaml").unlink()
    (file,) = folder.iterdir()
    assert read(folder) == read(file) == expected
    assert list(folder.iterdir()) == [file]


@pytest.mark.parametrize("compression", [None, "BZ2", "LZ4"])
def test_ros1(tmp_path, compression):
    path = write(tmp_path / "old.bag", counting(0, 50), "ros1", compression)
    assert read(path) == (list(range(50)), "")
    assert Bag(path).topics["/commands"].count == 50


def test_split_files_are_read_in_numeric_order_and_an_empty_last_one_is_named(tmp_path):
    for part in range(12):
        bare_mcap(tmp_path / f"run_{part}.mcap", counting(3 * part, 3 * part + 3))
    (tmp_path / "run_12.mcap").touch()
    assert read(tmp_path) == (list(range(36)), "run_12.mcap is unreadable, and was left out.")


def test_a_file_that_the_metadata_promises_is_missed(tmp_path):
    folder = write(tmp_path / "bag", counting(0, 5))
    metadata = folder / "metadata.yaml"
    metadata.write_text(metadata.read_text().replace("- bag.mcap", "- bag.mcap\n  - bag_1.mcap"))
    assert read(folder) == (list(range(5)), "bag_1.mcap is missing.")


@pytest.mark.parametrize("compression", list(CompressionType))
@pytest.mark.parametrize("chunk_size", [10_000, 10**7])
def test_a_cut_mcap_is_read_up_to_the_cut_even_inside_a_chunk(tmp_path, compression, chunk_size):
    path = bare_mcap(
        tmp_path / "a.mcap", counting(0, 4000), compression=compression, chunk_size=chunk_size
    )
    cut(path, 0.6)
    values, notes = read(path)
    assert values == list(range(len(values))) and 1800 < len(values) < 2700
    assert "cut" in notes


def test_an_mcap_cut_anywhere_gives_a_prefix_or_one_line(tmp_path):
    path = bare_mcap(tmp_path / "a.mcap", counting(0, 8), chunk_size=500)
    whole = path.read_bytes()
    for size in range(0, len(whole), 7):
        for padding in (b"", bytes(4096)):
            path.write_bytes(whole[:size] + padding)
            try:
                bag = Bag(path)
                values = [m.data[0] for _, _, m in bag.messages([bag.find("commands").name])]
            except ScreamError:
                assert size < len(whole) / 2
            else:
                assert values == list(range(len(values)))
                assert len(values) == 8 or bag.notes


def test_a_corrupt_chunk_is_skipped(tmp_path):
    path = tmp_path / "a.mcap"
    bare_mcap(path, counting(0, 100), compression=CompressionType.NONE, chunk_size=2000)
    path.write_bytes(path.read_bytes().replace(np.float64(51).tobytes(), np.float64(-1).tobytes()))
    values, notes = read(path)
    assert 80 < len(values) < 100 and -1 not in values and values[-1] == 99
    assert "damaged chunk" in notes


@pytest.mark.parametrize("storage", ["sqlite3", "ros1"])
def test_other_formats_are_read_up_to_a_cut_too(tmp_path, storage):
    path = write(tmp_path / "a.bag", counting(0, 1000), storage)
    cut(path / "a.bag.db3" if path.is_dir() else path, 0.6)
    values, notes = read(path)
    assert values == list(range(len(values))) and len(values) > 400
    assert "cut" in notes


def test_the_write_ahead_log_of_a_killed_recorder_is_read(tmp_path):
    folder = write(tmp_path / "bag", counting(0, 5), "sqlite3")
    with closing(sqlite3.connect(folder / "bag.db3")) as database:
        database.execute("PRAGMA journal_mode = WAL")
        database.execute(
            "INSERT INTO messages SELECT id + 5, topic_id, timestamp, data FROM messages"
        )
        database.commit()
        shutil.copytree(folder, tmp_path / "killed")
    assert read(tmp_path / "killed")[0] == 2 * list(range(5))


def test_own_types_need_their_definition_and_unrelated_topics_are_not_decoded(tmp_path):
    store = get_typestore(Stores.LATEST)
    store.register(get_types_from_msg("float32[] data", "maker/msg/Motors"))
    own = ("/motors", WALL, store.types["maker/msg/Motors"](np.float32([7])))
    other = ("/text", WALL, make("std_msgs/String", "x"))
    folder = write(tmp_path / "bag", [own, other, *counting(0, 3)], "sqlite3", store=store)
    assert read(folder, "/motors") == ([7], "")
    with closing(sqlite3.connect(folder / "bag.db3")) as database:
        database.executescript(
            "UPDATE message_definitions SET encoding = 'unknown', encoded_message_definition = '';"
            "UPDATE messages SET data = x'0001' WHERE id IN (2, 3)"
        )
    assert read(folder) == ([1, 2], "1 messages on /commands could not be decoded.")
    with pytest.raises(ScreamError, match="maker/msg/Motors, which is not standard"):
        read(folder, "/motors")


def test_topics_are_found_in_a_namespace_and_a_missing_one_lists_those_present(tmp_path):
    topics = ["/a/commands", "/b/commands", "/a/only"]
    bag = Bag(write(tmp_path / "bag", [row for name in topics for row in counting(0, 1, name)]))
    assert bag.namespace("only") == "/a" and bag.namespace("a/only") == ""
    assert bag.find("commands", "/b/").name == bag.find("/b/commands", "a").name == "/b/commands"
    with pytest.raises(ScreamError, match="could be /a/commands or /b/commands"):
        bag.namespace("commands")
    with pytest.raises(ScreamError, match="on /only; it has /a/commands, /a/only, /b/commands$"):
        bag.find("only")


def test_what_is_not_a_bag_is_refused(tmp_path):
    with pytest.raises(ScreamError, match="does not exist"):
        Bag(tmp_path / "none")
    with pytest.raises(ScreamError, match="holds no .mcap"):
        Bag(tmp_path)
    for name in ("one.mcap", "other.mcap"):
        (tmp_path / name).write_text("time,x\n")
    with pytest.raises(ScreamError, match="not an MCAP"):
        Bag(tmp_path / "one.mcap")
    with pytest.raises(ScreamError, match="several bags"):
        Bag(tmp_path)
