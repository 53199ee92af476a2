"""The wear file: a number for each actuator's name, whatever the model and the algorithm."""

from __future__ import annotations

import json
import math
from collections.abc import Mapping
from pathlib import Path

from scream_ros.errors import ScreamError
from scream_ros.files import write_atomically

VERSION = 1


def read_wear(path: Path) -> dict[str, float]:
    """Each actuator's wear; none if there is no file yet."""
    if not path.exists():
        return {}
    try:
        content = json.loads(path.read_bytes())
        newer = content["version"] > VERSION
        wear = {} if newer else {name: float(value) for name, value in content["wear"].items()}
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise ScreamError(f"{path}: is damaged, or is not a wear file ({error})") from error
    if newer:
        raise ScreamError(f"{path}: was written by a newer scream_ros")
    for name, value in wear.items():
        if not 0 <= value < math.inf:
            raise ScreamError(f"{path}: the wear of {name} must be finite and not negative")
    return wear


def write_wear(path: Path, wear: Mapping[str, float]) -> None:
    text = json.dumps({"version": VERSION, "wear": wear}, indent=2, sort_keys=True)
    write_atomically(path, f"{text}\n".encode())
