"""Types that a bag does not define come from a folder, the workspace or an older release."""

import sqlite3
from contextlib import closing

import pytest
from bag_making import WALL, header, write
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from scream_ros.bags.bag import Bag
from scream_ros.errors import ScreamError

FILES = {"Drive": "# Wheels.\nstd_msgs/Header header\nWheel[] wheels\n", "Wheel": "float64 speed\n"}
IDL = """#include "std_msgs/msg/Header.idl"
module maker { module msg {
  struct Wheel { double speed; };
  struct Drive { std_msgs::msg::Header header; sequence<maker::msg::Wheel> wheels; };
}; };
"""


def bag_of(tmp_path, message, store, definition=""):
    """A sqlite bag of one message, with this in place of its definitions."""
    folder = write(tmp_path / "bag", [("/topic", WALL, message)], "sqlite3", store=store)
    with closing(sqlite3.connect(folder / "bag.db3")) as database, database:
        database.execute(
            "UPDATE message_definitions SET encoded_message_definition = ?", [definition]
        )
    return folder


def drive(tmp_path, definition=""):
    store = get_typestore(Stores.LATEST)
    for name, text in FILES.items():
        store.register(get_types_from_msg(text, f"maker/msg/{name}"))
    wheels = [store.types["maker/msg/Wheel"](speed) for speed in (1.5, -2.0)]
    return bag_of(tmp_path, store.types["maker/msg/Drive"](header(1), wheels), store, definition)


def first(*arguments):
    return next(Bag(*arguments).messages(["/topic"]))[2]


@pytest.mark.parametrize("place", ["types", "types/src/maker/msg", "install/share/maker/msg"])
def test_msg_files_in_a_folder_or_in_the_sourced_workspace(tmp_path, monkeypatch, place):
    bag, folders = drive(tmp_path), [tmp_path / "types"] if "types" in place else []
    monkeypatch.setenv("AMENT_PREFIX_PATH", f"/absent:{tmp_path / 'install'}")
    with pytest.raises(ScreamError, match="source its workspace, or give its .msg files"):
        first(bag)
    (tmp_path / place).mkdir(parents=True)
    for name, text in FILES.items():
        (tmp_path / place / f"{name}.msg").write_text(text, newline="\r\n")
    assert [wheel.speed for wheel in first(bag, folders).wheels] == [1.5, -2]
    (tmp_path / place / "Wheel.msg").write_text("float64[ 1x")
    with pytest.raises(ScreamError, match="Wheel.msg cannot be read"):
        first(bag, folders)


@pytest.mark.parametrize("heading", ["", "=" * 80 + "\nIDL: maker/msg/Drive\n"])
def test_idl_with_includes(tmp_path, heading):
    assert first(drive(tmp_path, heading + IDL)).wheels[1].speed == -2


@pytest.mark.parametrize(
    ("release", "variance"), [(Stores.ROS2_HUMBLE, []), (Stores.LATEST, [0.25])]
)
def test_a_standard_type_that_changed_between_releases(tmp_path, release, variance):
    store = get_typestore(release)
    message = store.types["sensor_msgs/msg/Range"](header(1), 0, 0.5, 0, 4, 1.5, *variance)
    read = first(bag_of(tmp_path, message, store))
    assert (read.range, hasattr(read, "variance")) == (1.5, bool(variance))
