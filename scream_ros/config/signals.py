"""What a robot file says its states and inputs are."""

from __future__ import annotations

from dataclasses import replace

from scream_ros.config.channels import Channel, read_channel, read_constants, read_sources
from scream_ros.config.document import Settings, blamed_on
from scream_ros.config.frames import QUATERNION_ANGLE
from scream_ros.config.trajectory import TRAJECTORY, streamed
from scream_ros.config.values import counted, listed
from scream_ros.errors import ScreamError
from scream_ros.models.system import MAX_INPUTS, MAX_STATES


def read_states(settings: Settings) -> tuple[tuple[Channel, ...], tuple[str, ...]]:
    for key in ("cost.Q", "model.A", "state.names"):  # a bare array has as many states as these
        if key in settings.given:
            settings.sizes["state"] = len(listed(settings.given[key]))
    sources = read_sources(settings)
    paths = [path for source in sources for path in source.fields]
    if len(paths) > MAX_STATES:
        raise ScreamError(f"state: at most {MAX_STATES} states are supported, got {len(paths)}")
    settings.sizes["state"] = len(paths)
    return sources, name_states(settings, sources)


def name_states(settings: Settings, sources: tuple[Channel, ...]) -> tuple[str, ...]:
    paths = [path for source in sources for path in source.fields]
    usual = [path if path and paths.count(path) == 1 else f"x{i}" for i, path in enumerate(paths)]
    names = list(settings.get("state.names", usual))
    with blamed_on("state.names"):
        return tuple(counted(names, "state", settings.sizes, "names"))


def count_inputs(settings: Settings) -> int:
    if "input" in settings.sizes:
        return settings.sizes["input"]
    given = settings.given
    witnesses = [
        given.get(key)
        for key in ("cost.R", "limits.u_max", "operating_point.command", "exploration.amplitude")
    ]
    if not settings.has("sharing"):
        witnesses.insert(0, given.get("command.fields"))
    if "model.B" in given:
        rows = listed(given["model.B"])
        flat_row = settings.sizes["state"] == 1 and not isinstance(rows[0], list)
        witnesses.insert(0, rows if flat_row else listed(rows[0]))
    count = next((len(value) for value in witnesses if isinstance(value, list) and value), 1)
    if count > MAX_INPUTS:
        raise ScreamError(f"model.B: at most {MAX_INPUTS} inputs are supported, got {count}")
    settings.sizes["input"] = count
    return count


def find_angles(
    settings: Settings, sources: tuple[Channel, ...], names: tuple[str, ...]
) -> list[int]:
    paths = [path or "" for source in sources for path in source.fields]
    angles = {i for i, path in enumerate(paths) if QUATERNION_ANGLE.fullmatch(path)}
    for name in settings.get("state.wrap", ()):
        found = {
            i
            for i, path in enumerate(paths)
            if name in (names[i], path) or path == f"{name}.position"
        }
        if not found:
            raise ScreamError(f"state.wrap: {name!r} is not one of {', '.join(names)}")
        angles |= found
    return sorted(angles)


def read_command(settings: Settings, dt: float) -> Channel:
    command = read_channel(settings, "command", "actuator", "commands")
    command = replace(command, constants=read_constants(settings, "command.constants"))
    return streamed(command, dt) if command.type == TRAJECTORY else command
