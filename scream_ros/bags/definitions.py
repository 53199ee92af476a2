"""Where a message type's definition comes from: the bag, a folder, the workspace or ROS itself."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from rosbags.typesys import (
    Stores,
    TypesysError,
    get_types_from_idl,
    get_types_from_msg,
    get_typestore,
)
from rosbags.typesys.store import Typestore

from scream_ros.errors import ScreamError


@cache
def standard_types(release: Stores = Stores.LATEST) -> Typestore:
    """The message types that come with ROS 2."""
    return get_typestore(release)


def candidates(
    kind: str, folders: Sequence[Path] = (), definition: str = ""
) -> Iterator[Typestore]:
    """Yield stores that define the type, the most trusted first.

    A bag's own definition is the only one. Without it the bag may be of any release, and a few
    standard types have gained fields since Humble, the last one to record no definitions.
    """
    if definition:
        with suppress(LookupError, TypesysError):
            yield _completed(kind, _parsed(definition, kind), folders)
            return
    if _file(kind, folders):
        with suppress(LookupError, TypesysError):
            yield _completed(kind, {}, folders)
    for release in (Stores.LATEST, Stores.ROS2_HUMBLE):
        if kind in standard_types(release).fielddefs:
            yield standard_types(release)


def _parsed(definition: str, kind: str) -> dict[str, Any]:
    files = re.split(r"={80}\nIDL: .*\n", definition)
    if len(files) == 1 and not re.search(r"^\s*module\s+\w+\s*\{", definition, re.MULTILINE):
        return dict(get_types_from_msg(definition, kind))
    types: dict[str, Any] = {}
    for text in filter(str.strip, files):
        types.update(get_types_from_idl(re.sub(r"(?m)^\s*#\s*(include|pragma)\b.*$", "", text)))
    return types


def _completed(kind: str, types: dict[str, Any], folders: Sequence[Path]) -> Typestore:
    """A store of these types, and of all others that `kind` needs."""
    wanted, needed = [kind], {}
    while wanted:
        name = wanted.pop()
        if name in needed:
            continue
        if name not in types and (path := _file(name, folders)):
            try:
                types |= get_types_from_msg(path.read_text(encoding="utf-8-sig"), name)
            except (OSError, UnicodeDecodeError, TypesysError):
                raise ScreamError(f"{path} cannot be read as a message definition") from None
        needed[name] = types.get(name) or standard_types().fielddefs[name]
        for _, (_, detail) in needed[name][1]:
            inner = detail[0][1] if isinstance(detail[0], tuple) else detail  # of an array
            wanted += [inner] if isinstance(inner, str) and "/" in inner else []
    store = get_typestore(Stores.EMPTY)
    store.register(needed)
    return store


def _file(kind: str, folders: Sequence[Path]) -> Path | None:
    """The type's .msg file: anywhere below one of the folders, or else in the sourced workspace."""
    if not re.fullmatch(r"\w+/msg/\w+", kind):
        return None
    package, _, name = kind.split("/")
    found = [path for folder in folders for path in sorted(folder.rglob(f"{name}.msg"))]
    named = [path for path in found if package in (path.parent.name, path.parent.parent.name)]
    loose = [] if kind in standard_types().fielddefs else found
    prefixes = filter(None, os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep))
    installed = [Path(prefix, "share", f"{kind}.msg") for prefix in prefixes]
    return next((path for path in named + loose + installed if path.is_file()), None)
