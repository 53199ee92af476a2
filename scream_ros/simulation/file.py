"""Read a scenario file. Its keys are the arguments of the classes that it describes."""

import inspect
from collections.abc import Callable, Sequence
from pathlib import Path
from types import UnionType
from typing import Any, TypeVar, get_args, get_origin

from scream_ros.config.document import blamed_on, read_document
from scream_ros.config.values import flag, text, to_float
from scream_ros.errors import ScreamError
from scream_ros.simulation import signals
from scream_ros.simulation.planner import Plan
from scream_ros.simulation.plants import CartPole
from scream_ros.simulation.record import Record
from scream_ros.simulation.rig import Hardware
from scream_ros.simulation.scenario import Force, Scenario
from scream_ros.simulation.servos import Drive
from scream_ros.simulation.share import find_file

BENCHMARKS = ("tone-cart", "tone-bob", "sweep", "steps", "gust", "quake", "waves", "white")
CYCLES = ("chord", "harmonics", "square", "sawtooth", "blows", "machines", "drift")
KINDS: dict[str, Callable[..., signals.Signal]] = {
    "tones": signals.Tones,
    "sweep": signals.Sweep,
    "steps": signals.Steps,
    "cycle": signals.Cycle,
    "gust": signals.Gust,
    "noise": signals.Noise,
    "kick": signals.Kick,
    "record": Record,
}
SECTIONS = {"hardware": Hardware, "cartpole": CartPole, "reference": Plan, "base": Drive}

Built = TypeVar("Built")


def load_scenario(name: str | Path, csv: str | Path | None = None) -> Scenario:
    """Read a shipped scenario by name, or any by path; `csv` is the file for its records."""
    path = find_file(name, "sim/scenarios")
    with blamed_on(str(path)):
        settings = _mapping("", read_document(path))
        entries = settings.pop("forces", None) or []
        if not isinstance(entries, list):
            raise ScreamError("forces: must be a list, with a dash before each entry")
        forces = [_force(f"forces[{i}].", e, path.parent, csv) for i, e in enumerate(entries)]
        if csv and not any(isinstance(force.signal, Record) for force in forces):
            raise ScreamError(f"has no force of kind record to read {csv}")
        given = {name: settings.pop(name, None) for name in SECTIONS}
        parts = {n: _build(f"{n}.", SECTIONS[n], entry) for n, entry in given.items() if entry}
        return _build("", Scenario, settings, forces=forces, **parts)


def _force(key: str, entry: object, folder: Path, csv: str | Path | None) -> Force:
    settings = _mapping(key, entry)
    kind = str(settings.pop("kind", "")).lower()
    if kind not in KINDS:
        raise ScreamError(f"{key}kind: {kind!r} is not one of {', '.join(KINDS)}")
    if kind == "record":
        if not csv and "file" not in settings:
            raise ScreamError(f"{key}file: no record given; pass one with --csv FILE or csv:=FILE")
        settings["file"] = str(
            Path(csv).expanduser() if csv else folder / Path(str(settings["file"])).expanduser()
        )
    placement = {name: settings.pop(name) for name in ("at", "start", "stop") if name in settings}
    return _build(key, Force, placement, signal=_build(key, KINDS[kind], settings))


def _mapping(key: str, value: object) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise ScreamError(f"{key[:-1] or 'the file'}: must hold `key: value` pairs")
    return {str(name).lower(): entry for name, entry in value.items()}


def _build(key: str, kind: Callable[..., Built], entry: object, **built: object) -> Built:
    settings, parameters = _mapping(key, entry), inspect.signature(kind).parameters
    try:
        for name in sorted(settings.keys() - parameters.keys()):
            raise ScreamError(f"{name}: unknown key; the choices are {', '.join(parameters)}")
        for name, parameter in parameters.items():
            if name in settings:
                with blamed_on(name):
                    built[name] = _convert(settings[name], parameter.annotation)
            elif name not in built and parameter.default is parameter.empty:
                raise ScreamError(f"{name}: is missing")
        return kind(**built)
    except ScreamError as error:
        raise ScreamError(f"{key}{error}") from error


def _convert(value: object, annotation: Any) -> object:
    parts = get_args(annotation) if isinstance(annotation, UnionType) else [annotation]
    types = {get_origin(part) or part for part in parts}
    if str in types:
        return text(value, {})
    if bool in types:
        return flag(value, {})
    if int in types:
        if not str(value).isdecimal():
            raise ScreamError(f"must be a whole number from zero, not {value!r}")
        return int(str(value))
    if Sequence in types and isinstance(value, list) and value:
        return tuple(map(to_float, value))
    return to_float(value) if float in types else (to_float(value),)
