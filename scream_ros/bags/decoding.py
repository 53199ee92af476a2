"""From a message's bytes to an object with its fields, and to the numbers in those fields."""

import dataclasses
import re
import struct
from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import Any

import numpy as np
import zstandard
from rosbags.serde import SerdeError
from rosbags.typesys import (
    Stores,
    TypesysError,
    get_types_from_idl,
    get_types_from_msg,
    get_typestore,
)
from rosbags.typesys.store import Typestore

from scream_ros.bags.storage import Topic
from scream_ros.errors import ScreamError

ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
UNDECODABLE = (SerdeError, LookupError, TypeError, ValueError, struct.error, zstandard.ZstdError)
LONGEST_LISTED_ARRAY = 32  # longer ones are images, scans and covariances


@cache
def standard_types() -> Typestore:
    """The message types that come with ROS 2."""
    return get_typestore(Stores.LATEST)


def decoder(topic: Topic) -> Callable[[bytes], Any]:
    """Return the decoder for a topic: by the bag's own definition, or else the standard one."""
    if topic.encoding not in ("cdr", "ros1"):
        raise ScreamError(f"{topic.name} is encoded as {topic.encoding!r}, not as a ROS message")
    kind = topic.type if "/msg/" in topic.type else topic.type.replace("/", "/msg/", 1)
    try:
        store = _own_types(topic.definition, kind) if topic.definition else standard_types()
        layout = store.get_msgdef(kind)
    except (KeyError, TypesysError):
        raise ScreamError(
            f"{topic.name} has the type {topic.type}, which is not standard, "
            "and the bag holds no usable definition of it"
        ) from None
    if topic.encoding == "ros1":
        return partial(store.deserialize_ros1, typename=kind)

    # Not `deserialize_cdr`, which refuses the spare bytes that Fast DDS leaves after a message
    # with empty arrays, such as a JointState without efforts.
    readers = {b"\0\1": layout.deserialize_cdr_le, b"\0\0": layout.deserialize_cdr_be}

    def decode(data: bytes) -> Any:
        if data.startswith(ZSTD_MAGIC):  # rosbag2's compression of each message
            data = zstandard.ZstdDecompressor().decompressobj().decompress(data)
        return readers[data[:2]](data[4:], 0, layout.cls, store)[0]

    return decode


def _own_types(definition: str, kind: str) -> Typestore:
    store = get_typestore(Stores.EMPTY)
    files = re.split(r"={80}\nIDL: .*\n", definition)[1:]
    types = {} if files else get_types_from_msg(definition, kind)
    for text in files:
        types.update(get_types_from_idl(text))
    store.register(types)
    return store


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
