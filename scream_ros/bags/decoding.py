"""From a message's bytes to an object with its fields, and to the numbers in those fields."""

import dataclasses
import struct
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
import zstandard
from rosbags.serde import SerdeError
from rosbags.typesys.store import Typestore

from scream_ros.bags.definitions import candidates
from scream_ros.bags.storage import Topic
from scream_ros.errors import ScreamError

ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
UNDECODABLE = (SerdeError, LookupError, TypeError, ValueError, struct.error, zstandard.ZstdError)
LONGEST_LISTED_ARRAY = 32  # longer ones are images, scans and covariances


def decoder(topic: Topic) -> Callable[[bytes], Any]:
    """Return the decoder for a topic. See `definitions.candidates` for where its type is found."""
    if topic.encoding not in ("cdr", "ros1"):
        raise ScreamError(f"{topic.name} is encoded as {topic.encoding!r}, not as a ROS message")
    kind = topic.type if "/msg/" in topic.type else topic.type.replace("/", "/msg/", 1)
    stores = list(candidates(kind, topic.folders, topic.definition))
    if not stores:
        raise ScreamError(
            f"{topic.name} has the type {topic.type}, which is not standard, and the bag holds no "
            "usable definition of it: source its workspace, or give its .msg files with --types"
        )
    if topic.encoding == "ros1":
        return partial(stores[0].deserialize_ros1, typename=kind)

    def decode(data: bytes) -> Any:
        if data.startswith(ZSTD_MAGIC):  # rosbag2's compression of each message
            data = zstandard.ZstdDecompressor().decompressobj().decompress(data)
        if len(stores) > 1:
            stores[:] = [fitting(stores, kind, data)]
        return read_cdr(stores[0], kind, data)[0]

    return decode


def read_cdr(store: Typestore, kind: str, data: bytes) -> tuple[Any, int]:
    """The message, and how many bytes it takes.

    Not `deserialize_cdr`, which refuses the spare bytes that Fast DDS leaves after a message with
    empty arrays, such as a JointState without efforts.
    """
    layout = store.get_msgdef(kind)
    read = {b"\0\1": layout.deserialize_cdr_le, b"\0\0": layout.deserialize_cdr_be}[data[:2]]
    message, end = read(data[4:], 0, layout.cls, store)
    return message, 4 + end


def fitting(stores: Iterable[Typestore], kind: str, data: bytes) -> Typestore:
    """The first of the stores that reads the most of this message; ValueError if none reads it."""
    lengths = []
    for store in stores:
        with suppress(*UNDECODABLE):
            lengths.append((read_cdr(store, kind, data)[1], store))
    return max(lengths, key=lambda entry: entry[0])[1]


def numeric_fields(value: Any, path: str = "") -> Iterator[str]:
    """Yield the path of each number in a message, as a robot file spells it."""
    if isinstance(value, bool | int | float | np.number):
        yield path
    elif isinstance(value, list | np.ndarray) and len(value) <= LONGEST_LISTED_ARRAY:
        for index, item in enumerate(value):
            yield from numeric_fields(item, f"{path}.{index}")
    elif dataclasses.is_dataclass(value):
        for field in dataclasses.fields(value):
            name = field.name
            if not (name in ("header", "layout") or name.isupper() or "covariance" in name):
                yield from numeric_fields(getattr(value, name), f"{path}.{name}".lstrip("."))
