"""The node's own recording: a standard bag that also holds what is needed to repeat its run.

Beside the messages that the node read and wrote, under their names in the robot file:

| Topic | Type | Holds |
|---|---|---|
| /scream/events | String | JSON `{"name", "value", "sent"}`; the first holds the robot file |
| /scream/trace | String | the same, for the events that come many times a second |
| /scream/state | UInt8MultiArray | the checkpoint, as an .npz archive |
| /scream/steps | Float64MultiArray | a sample, its two times, and the command that answered it |
"""

import io
import json
import struct
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from scream_ros.bags.definitions import standard_types
from scream_ros.bags.writer import SYNC_PERIOD, BagWriter
from scream_ros.config.document import as_text
from scream_ros.runtime.checkpoint import checkpoint
from scream_ros.runtime.events import (
    BadState,
    Claim,
    Enable,
    Event,
    Guard,
    OtherCommand,
    Reference,
    Sample,
    Tick,
    Trajectory,
)
from scream_ros.runtime.machine import Runtime
from scream_ros.runtime.trace import encode

VERSION = 3
EVENTS, STATE, STEPS, TRACE = (f"/scream/{name}" for name in ("events", "state", "steps", "trace"))
TRIAL = "trial"  # the note that holds a trial's finished pairs of blocks
_FREQUENT = (Sample, BadState, Tick, Enable, OtherCommand, Claim, Guard, Reference, Trajectory)

# CDR of a MultiArray with no dimensions: encapsulation, dimension count, data_offset, length.
_ARRAY = struct.Struct("<4sIII")
_LITTLE_ENDIAN = b"\0\1\0\0"


class Recorder:
    """Records into a new folder. Times are nanoseconds on the node's clock."""

    def __init__(self, folder: Path | str, runtime: Runtime) -> None:
        """Begin with a runtime that has handled no event yet."""
        robot, _, law, _ = runtime.design
        self._types = standard_types()
        self._bag = BagWriter(folder)
        self._heading: dict[str, Any] | None = {
            "version": VERSION,
            "robot": as_text(robot.document),
            "overrides": robot.overrides,
            "explores": law.explorer is not None,
            "identity": runtime.identity,
        }
        self._checkpoint = io.BytesIO()
        arrays: dict[str, Any] = checkpoint(runtime)
        np.savez(self._checkpoint, **arrays)
        self._flushed = time.monotonic()
        self._runtime = runtime
        self._pair: object = None  # the last pair of a trial that was recorded

    @property
    def fault(self) -> str | None:
        """Why recording has stopped, if it has. No call raises for a disk fault."""
        return self._bag.fault

    def message(self, topic: str, type_name: str, cdr: bytes, now: int) -> None:
        """Record a message that the node received or published."""
        if self._heading:  # held back until now, so that the bag starts at a time of the run
            self._begin(now, self._heading)
        self._bag.write(topic, type_name, cdr, now)
        if time.monotonic() - self._flushed > SYNC_PERIOD:
            self._flushed = time.monotonic()
            self._bag.flush()

    def handled(self, now: int, event: Event, sent: Sequence[Sequence[float]]) -> None:
        """Record an event, and the commands that it caused."""
        if isinstance(event, Sample) and len(sent) == 1:
            values = np.array([*event.row, event.time, event.arrived, *sent[0]], "<f8")
            layout = _ARRAY.pack(_LITTLE_ENDIAN, 0, len(event.row) + 2, values.size)
            data = layout + bytes(4) + values.tobytes()  # doubles align to 8
            self.message(STEPS, "std_msgs/msg/Float64MultiArray", data, now)
        elif isinstance(event, _FREQUENT):
            self._note(TRACE, now, *encode(event), sent)
        else:
            self._note(EVENTS, now, *encode(event), sent)
            self._bag.flush()  # it may be the last thing that happens
        trial = self._runtime.tuning.trial
        if trial and trial.pairs and trial.pairs[-1] is not self._pair:
            self._pair = trial.pairs[-1]
            self._note(EVENTS, now, TRIAL, trial.pairs)

    def close(self) -> None:
        """Finish the bag."""
        self._bag.close()

    def _begin(self, now: int, heading: dict[str, Any]) -> None:
        self._heading, archive = None, self._checkpoint.getvalue()
        self._note(EVENTS, now, "recording", heading)
        if heading["explores"]:
            self._note(EVENTS, now, "explore", None)
        data = _ARRAY.pack(_LITTLE_ENDIAN, 0, 0, len(archive)) + archive
        self.message(STATE, "std_msgs/msg/UInt8MultiArray", data, now)

    def _note(self, topic: str, now: int, name: str, value: Any, sent: Sequence[Any] = ()) -> None:
        kind = "std_msgs/msg/String"
        text = self._types.types[kind](json.dumps({"name": name, "value": value, "sent": sent}))
        self.message(topic, kind, bytes(self._types.serialize_cdr(text, kind)), now)
