"""Writing files without losing any."""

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
