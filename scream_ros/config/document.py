"""A robot file as YAML text, and as checked settings."""

from __future__ import annotations

import difflib
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from scream_ros.config.settings import SETTINGS
from scream_ros.config.values import shown
from scream_ros.errors import ScreamError

MOST_BYTES = 4_000_000
_SECTIONS = sorted({key.split(".")[0] for key in SETTINGS if "." in key})
_SPELLINGS = {key.lower(): key for key in [*SETTINGS, *_SECTIONS]}


class _Loader(yaml.SafeLoader):
    """YAML 1.2 scalars (`1e-3` is a number, `010` is not 8, `on` is a name), no repeated key."""

    yaml_implicit_resolvers: dict[Any, Any] = {}  # noqa: RUF012

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    raise yaml.MarkedYAMLError(
                        None, None, f"{key.value} is given twice", key.start_mark
                    )
                seen.add(key.value)
        return super().construct_mapping(node, deep)


class _Dumper(yaml.SafeDumper):
    """Quotes every name that either version of YAML would take for something else."""


for _tag, _pattern in {
    "null": r"~|null|",
    "bool": r"true|false",
    "int": r"[-+]?(0|[1-9]\d{0,17})",
    "float": r"[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|\.inf)|\.nan",
    "merge": r"<<",
}.items():
    _scalar = re.compile(f"({_pattern})$", re.I)
    _Loader.add_implicit_resolver(f"tag:yaml.org,2002:{_tag}", _scalar, None)
    _Dumper.add_implicit_resolver(f"tag:yaml.org,2002:{_tag}", _scalar, None)


def as_text(document: Mapping[str, Any]) -> str:
    return yaml.dump(document, Dumper=_Dumper, sort_keys=False, default_flow_style=None, width=1000)


def read_document(path: Path) -> Any:
    try:
        with path.open("rb") as file:
            data = file.read(MOST_BYTES + 1)
        if len(data) > MOST_BYTES:
            raise ScreamError(f"is larger than {MOST_BYTES // 10**6} MB, so not a robot file")
        return yaml.load(data, _Loader)
    except OSError as error:
        raise ScreamError(f"cannot be read: {error.strerror}") from error
    except yaml.MarkedYAMLError as error:
        line = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
        hint = " (write data[0] as data.0)" if "got '['" in str(error.problem) else ""
        raise ScreamError(f"{line}{error.problem}{hint}") from error
    except (yaml.YAMLError, RecursionError) as error:
        raise ScreamError(f"is not YAML text: {str(error).splitlines()[0]}") from error


def plain(value: Any) -> Any:
    """Arrays, tuples and paths as YAML's own types."""
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [plain(item) for item in value]
    if isinstance(value, (np.ndarray, np.generic)):
        return value.tolist()
    return str(value) if isinstance(value, Path) else value


def flatten(document: Any, prefix: str = "") -> dict[str, Any]:
    """Settings by dotted key, in their usual letter case. Unknown keys are refused."""
    if not isinstance(document, Mapping):
        where = f"{prefix[:-1]}: " if prefix else ""
        raise ScreamError(f"{where}expected `key: value` lines, got {shown(document)}")
    flat: dict[str, Any] = {}
    for name, value in document.items():
        key = _SPELLINGS.get(f"{prefix}{name}".lower())
        if key is None:
            raise ScreamError(
                f"{prefix}{str(name)!r}: unknown key; ".replace("'", "")
                + _advice(prefix, str(name))
            )
        found = {key: value} if key in SETTINGS or _empty(value) else flatten(value, f"{key}.")
        for repeated in found.keys() & flat.keys():
            raise ScreamError(f"{repeated}: is given twice")
        flat.update(found)
    return flat


def nest(flat: Mapping[str, Any]) -> dict[str, Any]:
    document: dict[str, Any] = {}
    for key, value in flat.items():
        section, _, name = key.rpartition(".")
        if not _empty(value):
            (document.setdefault(section, {}) if section else document)[name] = value
    return document


def _empty(value: Any) -> bool:
    return value is None or (isinstance(value, (list, dict, str)) and not value)


def _advice(prefix: str, name: str) -> str:
    elsewhere = [key for key in SETTINGS if key.lower().endswith(f".{name.lower()}")]
    here = {key[len(prefix) :].split(".")[0] for key in SETTINGS if key.startswith(prefix)}
    close = difflib.get_close_matches(name, here, n=1) or elsewhere
    return f"did you mean {close[0]}?" if close else f"the keys here are {', '.join(sorted(here))}"


@contextmanager
def blamed_on(key: str) -> Iterator[None]:
    """Start every refusal inside with the name at fault."""
    try:
        yield
    except ScreamError as error:
        raise ScreamError(f"{key}: {error}") from error


class Settings:
    """The values that a file gives, converted when the sizes that they depend on are known."""

    def __init__(self, document: Any) -> None:
        self.given = {key: value for key, value in flatten(document).items() if not _empty(value)}
        self.sizes: dict[str, int] = {}

    def has(self, section: str, besides: str = "") -> bool:
        keys = self.given.keys() - {f"{section}.{besides}"}
        return any(key.startswith(f"{section}.") for key in keys)

    def get(self, key: str, otherwise: Any = None) -> Any:
        setting = SETTINGS[key]
        if key in self.given:
            with blamed_on(key):
                return setting.kind(self.given[key], self.sizes)
        return otherwise if isinstance(setting.default, (str, type(None))) else setting.default

    def need(self, key: str) -> Any:
        if key not in self.given:
            raise ScreamError(f"{key}: is missing. {SETTINGS[key].meaning}")
        return self.get(key)
