"""What the readers of the three storage formats have in common."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

Raw = tuple[str, int, bytes]
"""A message as stored: its topic, the time it was logged in nanoseconds, and its bytes."""

Damage = set[str]
"""What a reader found wrong with a file, as phrases that follow the file's name."""

CUT = "is cut short, and was read up to the cut"


@dataclass
class Topic:
    """A topic of a bag. `definition` is empty where the bag does not hold one."""

    name: str
    type: str
    encoding: str
    definition: str = ""
    count: int = 0
    folders: tuple[Path, ...] = ()  # of .msg files


def full_name(name: str, namespace: str = "") -> str:
    """A topic's name as ROS resolves it for the controller node."""
    path = name if name.startswith("/") else f"{namespace}/{name}"
    return "/" + path.replace("~", "controller").strip("/").replace("//", "/")


class Storage(Protocol):
    """A module that reads one file format, as far as a damaged file allows."""

    def topics(self, path: Path, damage: Damage, /) -> list[Topic]: ...

    def messages(self, path: Path, names: Collection[str], damage: Damage, /) -> Iterator[Raw]: ...
