"""Read and write the robot file. Every refusal is one line that names the key."""

from __future__ import annotations

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from scream_ros.config import frames, sections, signals, trim
from scream_ros.config.channels import read_channel
from scream_ros.config.description import Robot
from scream_ros.config.document import (
    Settings,
    as_text,
    blamed_on,
    flatten,
    nest,
    plain,
    read_document,
)
from scream_ros.config.settings import MOST_DELAY, VERSION
from scream_ros.control.algorithms import ALGORITHMS
from scream_ros.errors import ScreamError
from scream_ros.files import write_atomically

__all__ = ["Robot", "load_robot", "revised", "robot_from_mapping", "write_robot"]


def load_robot(
    path: str | Path, need_model: bool = True, overrides: Mapping[str, Any] | None = None
) -> Robot:
    """Read a robot file. Without `need_model`, `model` may be absent, and `cost` is 1 if absent.

    A file with a `trim` section needs neither.
    `overrides` are settings in place of the file's, by dotted key. They pass the same checks.
    """
    path = Path(path).expanduser()
    with blamed_on(str(path)):
        return _build(read_document(path), need_model, path.absolute(), plain(overrides or {}))


def robot_from_mapping(
    document: Mapping[str, Any],
    need_model: bool = True,
    path: Path | None = None,
    overrides: Mapping[str, Any] | None = None,
) -> Robot:
    """The same from a mapping, which may hold arrays. Relative paths start beside `path`."""
    return _build(plain(document), need_model, path, plain(overrides or {}))


def revised(document: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """A document with settings changed by dotted key. None removes a setting or a section."""
    new = flatten(plain(changes))
    dropped = {key for key, value in new.items() if value is None}
    old = flatten(plain(document))
    return nest({**{key: old[key] for key in old if key.split(".")[0] not in dropped}, **new})


def write_robot(path: str | Path, document: Mapping[str, Any], comment: str = "") -> None:
    """Write a document atomically, under a comment. One that would not load again is refused."""
    content = revised({"version": VERSION}, document)
    robot_from_mapping(content, need_model=False)
    heading = "".join(f"# {line}\n" for line in comment.splitlines())
    write_atomically(Path(path), (heading + as_text(content)).encode())


def _build(document: Any, need_model: bool, path: Path | None, overrides: dict[str, Any]) -> Robot:
    version = document.get("version") if isinstance(document, dict) else None
    if isinstance(version, (int, float)) and version > VERSION:
        raise ScreamError(f"version: {version} needs a newer scream_ros; this one reads {VERSION}")
    settings = Settings(document)
    own = nest(settings.given)
    settings.given |= overrides
    settings.get("version")
    dt = settings.need("dt")
    trims = settings.has("trim")
    sources, names = trim.read_axes(settings) if trims else signals.read_states(settings)
    n, m = len(names), signals.count_inputs(settings)
    sharing = sections.read_sharing(settings)
    x0 = settings.get("operating_point.state", np.zeros(n))
    u0 = settings.get("operating_point.command", np.zeros(m))
    if need_model and not trims:
        for key in ("model.A", "model.B", "cost.Q", "cost.R"):
            settings.need(key)
    Q, R, K = (
        settings.get("cost.Q", np.eye(n)),
        settings.get("cost.R", np.eye(m)),
        settings.get("controller.K"),
    )
    u_min, u_max = (
        trim.read_limits(settings) if trims else sections.read_limits(settings, u0, sharing)
    )
    delay = round(settings.get("delay") / dt, 9)
    if not delay <= MOST_DELAY:
        raise ScreamError(
            f"delay: is in seconds, and at most {MOST_DELAY} dt, {MOST_DELAY * dt:g} s"
        )
    algorithm = settings.get("controller.algorithm", "scream").lower()
    known = ["scream"] if trims else ALGORITHMS
    if algorithm not in known:
        raise ScreamError(f"controller.algorithm: {algorithm!r} is not one of {', '.join(known)}")
    settings.sizes["switch"] = 1
    setpoint, effort, enable = (
        read_channel(settings, section, size) if settings.has(section) else None
        for section, size in [("setpoint", "state"), ("effort", "actuator"), ("enable", "switch")]
    )
    command = signals.read_command(settings, dt)
    trimming = trim.read_trim(settings, sources, setpoint, command) if trims else None
    room = (u_max - u_min) / 2 if trims else np.minimum(u_max - u0, u0 - u_min)
    return Robot(
        dt=dt,
        delay=delay,
        sources=frames.with_frames(settings, sources, x0),
        names=names,
        wrap=np.array(signals.find_angles(settings, sources, names), dtype=np.intp),
        noise=settings.get("state.noise", np.zeros(n)),
        command=command,
        model=sections.read_model(settings, dt, Q, R, K) if settings.has("model") else None,
        x0=x0,
        u0=u0,
        Q=Q,
        R=R,
        K=K,
        u_min=u_min,
        u_max=u_max,
        du_max=settings.get("limits.du_max", np.full(m, math.inf)),
        algorithm=algorithm,
        authority=settings.get("controller.authority"),
        learned_state=sections.read_path(settings, "controller.learned_state", path),
        save_every=settings.get("controller.save_every"),
        safety=sections.read_safety(settings, dt, x0, u0, (u_min, u_max), trimming),
        setpoint=setpoint and frames.like_the_state(setpoint, x0),
        setpoint_stale_after=sections.read_setpoint_age(settings, setpoint, trims),
        effort=effort,
        enable=enable,
        enable_inverted=settings.get("enable.inverted"),
        exploration=sections.read_exploration(settings, path, room),
        sharing=sharing,
        trim=trimming,
        document=own,
        overrides=overrides,
        path=path,
    )
