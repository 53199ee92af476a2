"""Writing files without losing any."""

import itertools
import os
from collections.abc import Iterable
from pathlib import Path

from scream_ros.errors import ScreamError


def write_atomically(path: Path | str, content: bytes) -> None:
    """Replace `path`, so that a power cut leaves either the old file or the whole new one."""
    target = Path(path).resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(f".{target.name}.{os.getpid()}.partial")
    try:
        with partial.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


def check_writable(key: str, path: Path) -> None:
    """Refuse, before there is anything to lose, a file that could not be written."""
    folder = next(parent for parent in path.absolute().parents if parent.exists())
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise ScreamError(f"{key}: cannot write in {folder}")


def refuse_overwrite(paths: Iterable[Path | str], force: bool) -> None:
    """Stop before any work is done if a result would replace a file unasked."""
    for path in paths:
        if not force and Path(path).exists():
            raise ScreamError(f"{path} exists: choose another --out, or add --force to replace it")


def protect_inputs(outputs: Iterable[Path], inputs: Iterable[Path]) -> None:
    """Stop if a result would replace an input, under any name, or another result."""
    results = list(outputs)
    for source in filter(Path.exists, inputs):
        for path in results:
            if path.exists() and path.samefile(source):
                raise ScreamError(f"{path} is an input, and is never replaced: name another file")
    for index, path in enumerate(results):
        if path.resolve() in [other.resolve() for other in results[:index]]:
            raise ScreamError(f"{path} is named for two results: name another file")


def free_name(wanted: Path) -> Path:
    """That path, or else the first of NAME-2, NAME-3, … that does not exist."""
    numbered = (wanted.with_stem(f"{wanted.stem}-{number}") for number in itertools.count(2))
    return next(path for path in itertools.chain([wanted], numbered) if not os.path.lexists(path))
