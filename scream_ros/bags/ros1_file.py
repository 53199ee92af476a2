"""ROS 1 bags, indexed or not.

`rosbags` parses the records. They are walked here, because its reader keeps an index entry for
every message in memory and refuses a bag whose recorder was killed.
"""

from collections.abc import Collection, Iterator
from io import BytesIO
from pathlib import Path
from typing import BinaryIO

from rosbags.rosbag1.reader import Header, ReaderError, RecordType, decompressors, read_uint32
from rosbags.typesys.msg import normalize_msgtype

from scream_ros.bags.storage import CUT, Damage, Raw, Topic
from scream_ros.errors import ScreamError

MAGIC = b"#ROSBAG "


def topics(path: Path, damage: Damage) -> list[Topic]:
    """List the topics, from the index where there is one and else by counting."""
    found: dict[int, Topic] = {}
    with path.open("rb") as file:
        index = _open(file, path)
        if not index:
            for topic, _, _ in _scan(path, found, damage):
                topic.count += 1
            return list(found.values())
        file.seek(index)
        for kind, header, data in _records(file):
            if kind == RecordType.CONNECTION:
                found[header.get_uint32("conn")] = _topic(header, data)
            elif kind == RecordType.CHUNK_INFO:
                counts = BytesIO(data)
                for _ in range(len(data) // 8):
                    found[read_uint32(counts)].count += read_uint32(counts)
    return list(found.values())


def messages(path: Path, names: Collection[str], damage: Damage) -> Iterator[Raw]:
    """Yield the messages of the named topics."""
    for topic, header, data in _scan(path, {}, damage):
        if topic.name in names:
            yield topic.name, header.get_time("time"), data


def _open(file: BinaryIO, path: Path) -> int:
    """Pass the bag's header, and return where its index starts, or zero if it has none."""
    if file.readline() != b"#ROSBAG V2.0\n":
        raise ScreamError("only version 2.0 of the ROS 1 format can be read")
    header = Header.read(file, RecordType.BAGHEADER)
    if header.get("encryptor"):
        raise ScreamError("it is encrypted")
    file.read(read_uint32(file))
    index = header.get_uint64("index_pos")
    return index if index < path.stat().st_size else 0


def _topic(header: Header, data: bytes) -> Topic:
    details = Header.read(BytesIO(len(data).to_bytes(4, "little") + data))
    kind = normalize_msgtype(details.get_string("type"))
    return Topic(header.get_string("topic"), kind, "ros1", details.get_string("message_definition"))


def _scan(
    path: Path, found: dict[int, Topic], damage: Damage
) -> Iterator[tuple[Topic, Header, bytes]]:
    """Yield every message's topic, header and bytes, while filling `found` by connection."""
    with path.open("rb") as file:
        if not _open(file, path):
            damage.add(CUT)
        for kind, header, data in _records(file):
            if kind == RecordType.MSGDATA:
                yield found[header.get_uint32("conn")], header, data
            elif kind == RecordType.CONNECTION:
                found.setdefault(header.get_uint32("conn"), _topic(header, data))


def _records(stream: BinaryIO) -> Iterator[tuple[int, Header, bytes]]:
    """Yield the kind, header and data of each whole record, looking inside chunks."""
    while True:
        try:
            header = Header.read(stream)
            kind, length = header.get_uint8("op"), read_uint32(stream)
        except ReaderError:
            return
        data = stream.read(length)
        if kind == RecordType.CHUNK:
            compression = header.get_string("compression")
            if compression == "none" or 0 < len(data) == length:
                yield from _records(BytesIO(decompressors[compression](data)))
        elif len(data) == length:
            yield kind, header, data
