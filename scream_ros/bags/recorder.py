"""The node's own recording: a standard bag that also holds what is needed to repeat its run.

Beside the messages that the node read and wrote, under their names in the robot file:

| Topic | Type | Holds |
|---|---|---|
| /scream/events | String | JSON `{"name", "value"}`; the first holds the robot file |
| /scream/state | UInt8MultiArray | a snapshot, as an .npz archive |
| /scream/steps | Float64MultiArray | one step's inputs, then its command, from `data_offset` on |
"""

import io
import json
import struct
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from scream_ros.bags.decoding import standard_types
from scream_ros.bags.writer import SYNC_PERIOD, BagWriter

VERSION = 2
EVENTS, STATE, STEPS = "/scream/events", "/scream/state", "/scream/steps"

# CDR of a MultiArray with no dimensions: encapsulation, dimension count, data_offset, length.
_ARRAY = struct.Struct("<4sIII")
_LITTLE_ENDIAN = b"\0\1\0\0"


class Recorder:
    """Records into a new folder. Times are nanoseconds on the node's clock."""

    def __init__(self, folder: Path | str, robot_text: str) -> None:
        self._types = standard_types()
        self._bag = BagWriter(folder)
        self._heading: dict[str, Any] | None = {"version": VERSION, "robot": robot_text}
        self._flushed = time.monotonic()

    @property
    def fault(self) -> str | None:
        """Why recording has stopped, if it has. No call raises for a disk fault."""
        return self._bag.fault

    def message(self, topic: str, type_name: str, cdr: bytes, now: int) -> None:
        """Record a message that the node received or published."""
        if self._heading:  # held back until now, so that the bag starts at a time of the run
            heading, self._heading = self._heading, None
            self.event(now, "recording", heading)
        self._bag.write(topic, type_name, cdr, now)
        if time.monotonic() - self._flushed > SYNC_PERIOD:
            self._flushed = time.monotonic()
            self._bag.flush()

    def event(self, now: int, name: str, value: Any = None) -> None:
        """Record something that changed the controller between steps."""
        kind = "std_msgs/msg/String"
        text = self._types.types[kind](json.dumps({"name": name, "value": value}, default=list))
        self.message(EVENTS, kind, bytes(self._types.serialize_cdr(text, kind)), now)
        self._bag.flush()  # an event may be the last thing that happens

    def state(self, now: int, snapshot: Mapping[str, Any]) -> None:
        """Record the controller's complete state."""
        archive = io.BytesIO()
        np.savez(archive, **snapshot)
        data = _ARRAY.pack(_LITTLE_ENDIAN, 0, 0, archive.getbuffer().nbytes) + archive.getvalue()
        self.message(STATE, "std_msgs/msg/UInt8MultiArray", data, now)

    def step(self, now: int, inputs: ArrayLike, command: ArrayLike) -> None:
        """Record what one step was given and what it returned."""
        given, returned = np.asarray(inputs, "<f8"), np.asarray(command, "<f8")
        layout = _ARRAY.pack(_LITTLE_ENDIAN, 0, given.size, given.size + returned.size)
        data = layout + bytes(4) + given.tobytes() + returned.tobytes()  # doubles align to 8
        self.message(STEPS, "std_msgs/msg/Float64MultiArray", data, now)

    def close(self) -> None:
        """Finish the bag."""
        self._bag.close()
