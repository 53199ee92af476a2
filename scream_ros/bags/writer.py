"""Writing a rosbag2 folder with one MCAP file, which stays readable if it is never finished."""

import os
import threading
from collections import Counter, deque
from contextlib import suppress
from pathlib import Path
from typing import Any, cast

import yaml
from mcap.writer import Writer
from rosbags.typesys.store import Typestore

from scream_ros.bags.decoding import UNDECODABLE, fitting, read_cdr
from scream_ros.bags.definitions import candidates
from scream_ros.bags.storage import full_name
from scream_ros.errors import ScreamError
from scream_ros.files import write_atomically

SYNC_PERIOD = 0.5  # seconds
CHUNK_SIZE = 16 * 1024  # small, so that closing a chunk takes a control loop little time
LARGEST_BACKLOG = 64 * 2**20  # bytes that may wait for a slow disk


class _Spool:
    """A file whose writes only reach memory; a thread moves them to the disk."""

    def __init__(self, path: Path) -> None:
        self.fault: str | None = None
        self._file = path.open("xb")
        self._waiting: deque[bytes] = deque()
        self._accepted = self._stored = 0
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._drain, daemon=True)
        self._thread.start()

    def write(self, data: bytes) -> None:
        if self._accepted - self._stored > LARGEST_BACKLOG:
            self.fault = self.fault or "the disk is too slow"
        if not self.fault:
            self._waiting.append(data)
            self._accepted += len(data)

    def tell(self) -> int:
        return self._accepted

    def flush(self) -> None:
        """Leave it to the thread."""

    def close(self) -> None:
        self._closing.set()
        self._thread.join()

    def _drain(self) -> None:
        try:
            with self._file:
                last = False
                while not last:
                    last = self._closing.wait(SYNC_PERIOD)
                    data = b"".join([self._waiting.popleft() for _ in range(len(self._waiting))])
                    self._stored += self._file.write(data)
                    self._file.flush()
                    os.fsync(self._file.fileno())
        except OSError as error:
            self.fault = error.strerror


class BagWriter:
    """Writes messages without ever waiting for the disk. After a fault it drops them."""

    def __init__(self, folder: Path | str) -> None:
        self.folder = Path(folder)
        self._name = f"{self.folder.name}_0.mcap"
        try:
            self.folder.mkdir(parents=True)
            self._spool = _Spool(self.folder / self._name)
        except FileExistsError:
            raise ScreamError(f"{folder} exists already: record into a new folder") from None
        except OSError as error:
            raise ScreamError(f"cannot record into {folder}: {error.strerror}") from None
        self._writer = Writer(cast(Any, self._spool), chunk_size=CHUNK_SIZE)
        self._writer.start(profile="ros2")
        self._channels: dict[tuple[str, str], int] = {}
        self._types: dict[int, Typestore] = {}  # by channel, where the type is known
        self._counts: Counter[int] = Counter()
        self._first, self._last = 2**63 - 1, 0
        self._closed = False

    @property
    def fault(self) -> str | None:
        """Why writing has stopped, if it has."""
        return self._spool.fault and f"recording stopped: {self._spool.fault}"

    def write(self, topic: str, kind: str, data: bytes, time: int) -> None:
        """Add a message of type `kind`, serialised as CDR, at a log time in nanoseconds."""
        if self._closed or self._spool.fault:
            return
        channel = self._channels.get((topic, kind)) or self._add_channel(topic, kind, data)
        if channel in self._types:  # other readers refuse the spare bytes that Fast DDS leaves
            with suppress(*UNDECODABLE):
                data = data[: read_cdr(self._types[channel], kind, data)[1]]
        self._writer.add_message(channel, time, data, time)
        self._counts[channel] += 1
        self._first, self._last = min(self._first, time), max(self._last, time)

    def flush(self) -> None:
        """End the current chunk, so that what was written so far survives a power cut."""
        self._writer.flush()

    def close(self) -> None:
        """Write the index and metadata.yaml."""
        if self._closed:
            return
        self._closed = True
        self._writer.finish()
        self._spool.close()
        if not self.fault:
            with suppress(OSError):  # the bag is whole without it
                write_atomically(self.folder / "metadata.yaml", self._metadata().encode())

    def _add_channel(self, topic: str, kind: str, first: bytes) -> int:
        types = None
        with suppress(ValueError, ScreamError):
            types = fitting(candidates(kind), kind, first)
        definition = types.generate_msgdef(kind, ros_version=2)[0] if types else ""
        schema = self._writer.register_schema(kind, definition and "ros2msg", definition.encode())
        name = full_name(topic)
        channel = self._writer.register_channel(name, "cdr", schema, {"offered_qos_profiles": ""})
        self._channels[topic, kind] = channel
        if types:
            self._types[channel] = types
        return channel

    def _metadata(self) -> str:
        """Version 5, which Humble writes and every later distribution reads."""
        first = min(self._first, self._last)
        extent = {
            "starting_time": {"nanoseconds_since_epoch": first},
            "duration": {"nanoseconds": self._last - first},
            "message_count": self._counts.total(),
        }
        topics = [
            {
                "topic_metadata": {
                    "name": full_name(topic),
                    "type": kind,
                    "serialization_format": "cdr",
                    "offered_qos_profiles": "",
                },
                "message_count": self._counts[channel],
            }
            for (topic, kind), channel in self._channels.items()
        ]
        information = {
            "version": 5,
            "storage_identifier": "mcap",
            **extent,
            "topics_with_message_count": topics,
            "compression_format": "",
            "compression_mode": "",
            "relative_file_paths": [self._name],
            "files": [{"path": self._name, **extent}],
        }
        return yaml.safe_dump({"rosbag2_bagfile_information": information}, sort_keys=False)
