"""One view of a bag, whatever its format and however many files it has."""

import re
import shutil
import sqlite3
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import yaml
import zstandard
from mcap.exceptions import McapError
from rosbags.rosbag1 import ReaderError

from scream_ros.bags import mcap_file, ros1_file, sqlite_file
from scream_ros.bags.decoding import UNDECODABLE, decoder
from scream_ros.bags.storage import Damage, Raw, Storage, Topic, full_name
from scream_ros.errors import ScreamError

_FORMATS: dict[bytes, Storage] = {
    mcap_file.MAGIC: mcap_file,
    sqlite_file.MAGIC: sqlite_file,
    ros1_file.MAGIC: ros1_file,
}
_PART = re.compile(r".*\.(mcap|db3|bag|bag\.active)(\.zstd?)?")
_BROKEN = (OSError, RuntimeError, McapError, ReaderError, sqlite3.Error, *UNDECODABLE)


class Bag:
    """A rosbag2 folder, a bare MCAP or sqlite3 file, a ROS 1 bag, or a folder of such files.

    `types` are folders of .msg files, for the types that the bag does not define.
    """

    def __init__(self, path: Path | str, types: Sequence[Path] = ()) -> None:
        for folder in types:
            if not folder.is_dir():
                raise ScreamError(f"--types: {folder} is not a folder")
        path = Path(path)
        self.path = path.parent if path.name == "metadata.yaml" else path
        self.topics: dict[str, Topic] = {}
        self._parts = _parts(self.path)
        self._damage: dict[str, Damage] = {name: {"is missing"} for name in self._missing()}
        self._undecodable: Counter[str] = Counter()
        for part in list(self._parts):
            try:
                with self._open(part) as (storage, file, damage):
                    for topic in storage.topics(file, damage):
                        topic.folders = tuple(types)
                        known = self.topics.setdefault(topic.name, topic)
                        known.count += topic.count if known is not topic else 0
            except ScreamError:
                # A power cut can leave the newest of several files with nothing to read.
                if part != self._parts[-1] or not self.topics:
                    raise
                self._damage[self._parts.pop().name] = {"is unreadable, and was left out"}

    @property
    def files(self) -> list[Path]:
        """Every file that belongs to the bag."""
        folder = self.path if self.path.is_dir() else self.path.parent
        own = re.compile(rf"metadata\.yaml|{_PART.pattern}(-wal)?")
        return [self.path, *(file for file in folder.iterdir() if own.fullmatch(file.name))]

    @property
    def notes(self) -> list[str]:
        """What has been found wrong with the bag so far."""
        return [
            *(f"{name} {phrase}." for name, found in self._damage.items() for phrase in found),
            *(
                f"{n} messages on {name} could not be decoded."
                for name, n in self._undecodable.items()
            ),
        ]

    def namespace(self, name: str) -> str:
        """The root if it has messages on this topic, or else the only namespace that does."""
        ending, filled = full_name(name), self._filled()
        nested = [other for other in filled if other.endswith(ending)]
        if name.startswith("/") or ending in filled or not nested:
            return ""
        if len(nested) > 1:
            raise ScreamError(f"{name} could be {' or '.join(nested)}: choose with --namespace")
        return nested[0].removesuffix(ending)

    def find(self, name: str, namespace: str = "") -> Topic:
        """The topic that a node in `namespace` means by `name`, if it has any messages."""
        full, filled = full_name(name, namespace), self._filled()
        if full not in filled:
            present = ", ".join(sorted(filled)) or "no messages at all"
            raise ScreamError(f"{self.path} has no messages on {full}; it has {present}")
        return filled[full]

    def raw(self, names: Collection[str]) -> Iterator[Raw]:
        """Yield the named topics' messages undecoded, in the order they were written."""
        for part in self._parts:
            with self._open(part) as (storage, file, damage):
                yield from storage.messages(file, names, damage)

    def messages(self, names: Collection[str]) -> Iterator[tuple[str, int, Any]]:
        """Yield the topic, log time in nanoseconds and content of the named topics' messages."""
        decoders = {name: decoder(self.topics[name]) for name in names}
        self._undecodable.clear()
        for name, time, data in self.raw(decoders):
            try:
                message = decoders[name](data)
            except UNDECODABLE:
                self._undecodable[name] += 1
            else:
                yield name, time, message

    def _filled(self) -> dict[str, Topic]:
        return {full_name(name): topic for name, topic in self.topics.items() if topic.count}

    def _missing(self) -> list[str]:
        """The files that metadata.yaml promises and the folder lacks. Nothing else needs it."""
        try:
            metadata = yaml.safe_load((self.path / "metadata.yaml").read_bytes())
            listed = metadata["rosbag2_bagfile_information"]["relative_file_paths"]
            names = [_unpacked_name(Path(name)) for name in listed]
        except (OSError, yaml.YAMLError, KeyError, TypeError):
            return []
        return [name for name in names if name not in map(_unpacked_name, self._parts)]

    @contextmanager
    def _open(self, part: Path) -> Iterator[tuple[Storage, Path, Damage]]:
        try:
            with _unpacked(part) as file:
                with file.open("rb") as stream:
                    storage = _FORMATS.get(stream.read(8))
                if storage is None:
                    raise ScreamError("it is not an MCAP, sqlite3 or ROS 1 bag")
                yield storage, file, self._damage.setdefault(part.name, set())
        except _BROKEN as error:
            raise ScreamError(f"cannot read {part}: {error}") from None


def _parts(path: Path) -> list[Path]:
    """The bag's files in the order of their numbers, each once even if also kept compressed."""
    if not path.exists():
        raise ScreamError(f"{path} does not exist")
    if not path.is_dir():
        return [path]
    files = sorted((file for file in path.iterdir() if _PART.fullmatch(file.name)), reverse=True)
    parts = {_unpacked_name(file): file for file in files if not file.name.startswith(".")}
    if not parts:
        raise ScreamError(f"{path} is not a bag: it holds no .mcap, .db3 or .bag file")
    names = sorted(parts, key=lambda name: re.sub(r"\d+", lambda n: n[0].zfill(20), name))
    unnumbered = {re.sub(r"[\d_-]+|\.active$", "", name) for name in names}
    if len(unnumbered) > 1 and not (path / "metadata.yaml").exists():
        raise ScreamError(f"{path} holds several bags ({', '.join(names)}): name one")
    return [parts[name] for name in names]


def _unpacked_name(file: Path) -> str:
    return re.sub(r"\.zstd?$", "", file.name)


@contextmanager
def _unpacked(part: Path) -> Iterator[Path]:
    """The file itself, or a temporary copy of a compressed one, since readers need to seek."""
    if _unpacked_name(part) == part.name:
        yield part
        return
    with TemporaryDirectory() as folder:
        file = Path(folder, _unpacked_name(part))
        with zstandard.open(part, "rb") as source, file.open("wb") as target:
            shutil.copyfileobj(source, target)
        yield file
