"""A robot's stored data, kept whole through edits of its file and from one process to the next."""

from __future__ import annotations

import glob
import zlib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from scream_ros.config.description import Robot
from scream_ros.control.controller import Controller
from scream_ros.control.scream_trim import ScreamTrim
from scream_ros.errors import ScreamError
from scream_ros.files import write_atomically
from scream_ros.sharing import Allocator
from scream_ros.storage.policy import NEAR, SAME, Policy, read_policy
from scream_ros.storage.wear import read_wear, write_wear


class Store:
    """The learned-state file at `path`, the policies set aside from it, and the wear beside it."""

    def __init__(self, path: Path) -> None:
        self.path, self.wear_path = path, path.with_name(f"{path.stem}.wear.json")
        self._counted: Mapping[str, float] = {}  # the part of our wear that the file has

    def restore_wear(self, allocator: Allocator) -> None:
        old = read_policy(self.path).wear if self.path.exists() else {}
        allocator.start_from(old | read_wear(self.wear_path))
        self._counted = allocator.worn()

    def restore_policy(self, robot: Robot, controller: Controller | ScreamTrim) -> str:
        """Give the controller the stored policy that fits it best, and say what was done."""
        wanted = Policy.of(robot, controller)
        stored = dict(self._policies())
        for tolerance in (SAME, NEAR):
            for path, policy in stored.items():
                if not policy.misfit(wanted, tolerance):
                    with suppress(ScreamError):
                        controller.adopt(policy.learned)
                        return f"starts from the learned state in {path}"
        if self.path not in stored:
            return f"starts afresh: {self.path} is not yet written"
        key = stored[self.path].misfit(wanted, NEAR) or "set of learners"
        return f"starts afresh: {self.path} was learned for another {key}, and will be set aside"

    def save(self, policy: Policy | None, wear: Mapping[str, float]) -> None:
        """Add the wear since the last save, and replace the policy. Another design's is kept."""
        try:
            old = read_policy(self.path)
        except (ScreamError, FileNotFoundError):
            old = None
        self._add_wear(old.wear if old else {}, wear)
        if policy is None or (self.path.exists() and not policy.learned):
            return
        content = policy.to_bytes()
        if self.path.exists() and not (old and _succeeds(policy, old)):
            self._set_aside(old)
        write_atomically(self.path, content)

    def _add_wear(self, old: dict[str, float], wear: Mapping[str, float]) -> None:
        """Another process may have added to the file, as the one that we took over from does."""
        total = old | read_wear(self.wear_path)
        for name, value in wear.items():
            counted = self._counted.get(name, 0.0)
            total[name] = value + (total.get(name, counted) - counted)
        if total:
            write_wear(self.wear_path, total)
        self._counted = wear

    def _set_aside(self, old: Policy | None) -> None:
        """Copy the file to a name that stands for its design, so that each design has one."""
        content = mark = self.path.read_bytes()
        if old:
            mark = repr(
                (old.algorithm, _shapes(old), [a.tobytes() for a in old.design.values()])
            ).encode()
        name = f"{self.path.stem}.set-aside-{zlib.crc32(mark):08x}{self.path.suffix}"
        write_atomically(self.path.with_name(name), content)

    def _policies(self) -> Iterator[tuple[Path, Policy]]:
        """The file's own, then those set aside, newest first."""
        if self.path.exists():
            yield self.path, read_policy(self.path)
        aside = self.path.parent.glob(f"{glob.escape(self.path.stem)}.set-aside-*")
        for path in sorted(aside, key=lambda path: -path.stat().st_mtime):
            with suppress(ScreamError):
                yield path, read_policy(path)


def _shapes(policy: Policy) -> dict[str, tuple[int, ...]]:
    return {name: array.shape for name, array in policy.learned.items()}


def _succeeds(new: Policy, old: Policy) -> bool:
    """Whether a policy can have been learned onwards from the old one, for the same design."""
    return not old.misfit(new, SAME) and _shapes(old).items() <= _shapes(new).items()
