"""The learned-state file: a policy, and the design that it was learned for."""

from __future__ import annotations

import io
import zipfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from scream_ros.arrays import Array
from scream_ros.config.description import Robot
from scream_ros.control.controller import Controller
from scream_ros.control.scream_trim import ScreamTrim
from scream_ros.control.upgrade import upgraded
from scream_ros.errors import ScreamError
from scream_ros.learned import Learned
from scream_ros.stateful import Snapshot, prefixed, under

VERSION = 3
SAME = 1e-6  # the gain is computed, and its last digits differ from one machine to the next
NEAR = 0.05  # a policy for a design this close is a better start than none
_MOST_BYTES = 2**30


@dataclass(frozen=True)
class Policy:
    algorithm: str
    design: dict[str, Array]  # all that the learning depends on, by its key in the robot file
    learned: Learned
    wear: dict[str, float] = field(default_factory=dict)  # formats 1 and 2 held this too

    @classmethod
    def of(cls, robot: Robot, controller: Controller | ScreamTrim) -> Policy:
        """A copy of what the controller has learned so far."""
        if isinstance(controller, ScreamTrim):
            return cls("trim", _trimmed(robot), controller.learned())
        design: dict[str, Any] = {
            "dt": robot.dt,
            "model.A": robot.system.A,
            "model.B": robot.system.B,
            "cost.Q": robot.Q,
            "cost.R": robot.R,
            "controller.K": controller.K,
            "delay": robot.delay,
            "operating_point.state": robot.x0,
            "operating_point.command": robot.u0,
        }
        arrays = {key: np.array(value, dtype=float) for key, value in design.items()}
        return cls(robot.algorithm, arrays, controller.learned())

    def misfit(self, wanted: Policy, tolerance: float) -> str | None:
        """The first setting in which another policy's design differs by more than this share."""
        if self.algorithm != wanted.algorithm:
            return "controller.algorithm"
        for key, value in wanted.design.items():
            stored = self.design.get(key)
            if key == "delay" and tolerance > SAME and self.learned.get("delay") == value:
                continue  # the delay that was found has since been declared
            if stored is None or stored.shape != value.shape:
                return key
            size = np.abs(value - np.eye(len(value)) if key == "model.A" else value)
            if not (np.abs(stored - value) <= tolerance * size + 1e-12 * size.max()).all():
                return key
        return None

    def to_bytes(self) -> bytes:
        if not all(np.isfinite(array).all() for array in self.learned.values()):
            raise ScreamError("what was learned is not finite")
        entries: dict[str, Any] = {"version": VERSION, "algorithm": self.algorithm}
        entries |= prefixed("for.", self.design) | prefixed("learned.", self.learned)
        archive = io.BytesIO()
        np.savez_compressed(archive, **entries)
        return archive.getvalue()


def _trimmed(robot: Robot) -> dict[str, Array]:
    """What trim learns belongs to the axes that it was learned on, in their order."""
    assert robot.trim
    design = {"dt": robot.dt, "trim.averaged": robot.trim.averaged}
    paths = [path for source in robot.sources for path in source.fields]
    design |= {f"state.fields.{axis}.{path}": 1 for axis, path in enumerate(paths)}
    return {key: np.array(value, dtype=float) for key, value in design.items()}


def read_policy(path: Path) -> Policy:
    """Read a file of any format so far."""
    with path.open("rb") as file:
        try:
            return _policy(_arrays(zipfile.ZipFile(file)))
        except ScreamError as error:
            raise ScreamError(f"{path}: {error}") from error
        except Exception as error:  # zipfile, zlib and NumPy have a dozen ways to say this
            raise ScreamError(
                f"{path}: is damaged, or is not a learned state; move it away"
            ) from error


def _arrays(archive: zipfile.ZipFile) -> Snapshot:
    members = archive.infolist()
    if sum(member.file_size for member in members) > _MOST_BYTES or any(
        member.comment
        for member in members  # a damaged length would swallow the next entries
    ):
        raise zipfile.BadZipFile
    # Each entry is read to its end first, so that its checksum is tested.
    return {
        member.filename.removesuffix(".npy"): np.load(io.BytesIO(archive.read(member)))
        for member in members
    }


def _policy(arrays: Snapshot) -> Policy:
    if not arrays["version"] <= VERSION:
        raise ScreamError("was written by a newer scream_ros")
    wear: dict[str, float] = {}
    learned = under("learned.", arrays)
    if arrays["version"] < 3:
        learned = under("learned.", upgraded(learned))
        for key, names in under("wear.", arrays).items():
            if key.endswith(".names"):
                amounts = arrays[f"wear.{key.removesuffix('names')}accumulated"]
                wear.update(zip(names.tolist(), amounts.tolist(), strict=True))
    return Policy(str(arrays["algorithm"]), under("for.", arrays), learned, wear)
