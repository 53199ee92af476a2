"""MCAP files, whole or cut.

The `mcap` library parses the records. They are framed here, because its own readers give up the
whole of a cut chunk (often minutes of a run) and build an object for each unwanted message.
"""

import struct
import zlib
from collections.abc import Collection, Iterator
from contextlib import suppress
from io import SEEK_END, BytesIO
from pathlib import Path
from typing import BinaryIO

import lz4.frame
import zstandard
from mcap.data_stream import ReadDataStream
from mcap.exceptions import McapError
from mcap.opcode import Opcode
from mcap.reader import SeekingReader
from mcap.records import Channel, Chunk, Schema

from scream_ros.bags.storage import CUT, Damage, Raw, Topic

MAGIC = b"\x89MCAP0\r\n"
BLOCK = 2**16
LONGEST_RECORD = 2**32  # a greater length is damage
_FRAME = struct.Struct("<BQ")  # opcode, length
_MESSAGE = struct.Struct("<HIQQ")  # channel, sequence, log time, publish time
_UNREADABLE = (McapError, struct.error, ValueError, RuntimeError, zstandard.ZstdError)


def topics(path: Path, damage: Damage) -> list[Topic]:
    """List the topics, from the summary where there is one and else by counting."""
    summary = None
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - len(MAGIC)))
        if file.read() == MAGIC and file.tell() > 2 * len(MAGIC):
            file.seek(0)
            summary = SeekingReader(file).get_summary()
    if summary and summary.statistics and summary.channels and summary.schemas:
        counts = summary.statistics.channel_message_counts
        if counts:
            return [
                _topic(channel, summary.schemas, counts.get(number, 0))
                for number, channel in summary.channels.items()
            ]
    found: dict[int, Topic] = {}
    for topic, _, _ in _scan(path, found, damage):
        topic.count += 1
    return list(found.values())


def messages(path: Path, names: Collection[str], damage: Damage) -> Iterator[Raw]:
    """Yield the messages of the named topics."""
    for topic, time, body in _scan(path, {}, damage):
        if topic.name in names:
            yield topic.name, time, body[_MESSAGE.size :]


def _topic(channel: Channel, schemas: dict[int, Schema], count: int = 0) -> Topic:
    schema = schemas.get(channel.schema_id) or Schema(id=0, data=b"", encoding="", name="unknown")
    definition = schema.data.decode(errors="replace") if schema.encoding.startswith("ros") else ""
    return Topic(channel.topic, schema.name, channel.message_encoding, definition, count)


def _scan(
    path: Path, found: dict[int, Topic], damage: Damage
) -> Iterator[tuple[Topic, int, bytes]]:
    """Yield every message's topic, log time and record, while filling `found` by channel."""
    schemas: dict[int, Schema] = {}
    with path.open("rb") as file:
        size = _written(file) - len(MAGIC)
        file.seek(len(MAGIC))
        for opcode, body in _records(file, size, damage):
            if opcode == Opcode.MESSAGE:
                number, _, time, _ = _MESSAGE.unpack_from(body)
                if number in found:
                    yield found[number], time, body
            elif opcode == Opcode.SCHEMA:
                schema = Schema.read(ReadDataStream(BytesIO(body)))
                schemas[schema.id] = schema
            elif opcode == Opcode.CHANNEL:
                channel = Channel.read(ReadDataStream(BytesIO(body)))
                found.setdefault(channel.id, _topic(channel, schemas))
            elif opcode == Opcode.DATA_END:
                return
    damage.add(CUT)


def _written(file: BinaryIO) -> int:
    """The file's length without the zeros that a power cut can leave at its end."""
    for start in range(file.seek(0, SEEK_END) // BLOCK * BLOCK, -1, -BLOCK):
        file.seek(start)
        if block := file.read(BLOCK).rstrip(b"\0"):
            return start + len(block)
    return 0


def _records(stream: BinaryIO, size: int, damage: Damage) -> Iterator[tuple[int, bytes]]:
    """Yield the opcode and body of each whole record, looking inside chunks."""
    while (size := size - _FRAME.size) >= 0:
        opcode, length = _FRAME.unpack(stream.read(_FRAME.size))
        if length > LONGEST_RECORD:
            return
        body = stream.read(min(length, size))
        size -= length
        if opcode == Opcode.CHUNK:
            records = _unpack(body, len(body) == length, damage)
            yield from _records(BytesIO(records), len(records), damage)
        elif len(body) == length:
            yield opcode, body


def _unpack(body: bytes, whole: bool, damage: Damage) -> bytes:
    """Return a chunk's records: as many as precede a cut, and none if it is corrupt."""
    with suppress(*_UNREADABLE):
        chunk = Chunk.read(ReadDataStream(BytesIO(body)))
        if chunk.compression == "zstd":
            records = zstandard.ZstdDecompressor().decompressobj().decompress(chunk.data)
        elif chunk.compression == "lz4":
            records = lz4.frame.LZ4FrameDecompressor().decompress(chunk.data)
        else:
            records = b"" if chunk.compression else chunk.data
        checked = not chunk.uncompressed_crc or chunk.uncompressed_crc == zlib.crc32(records)
        if not whole or (checked and len(records) == chunk.uncompressed_size):
            return records
    damage.add("has a damaged chunk, which was skipped" if whole else CUT)
    return b""
