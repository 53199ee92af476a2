"""The sections of a robot file whose settings depend on one another."""

from __future__ import annotations

import math
from pathlib import Path

import numpy as np

from scream_ros.arrays import Array
from scream_ros.config.channels import Channel, read_channel, read_constants, ros_name, type_name
from scream_ros.config.description import Exploration, Safety, Service, Sharing, Trim
from scream_ros.config.document import Settings, blamed_on
from scream_ros.config.values import counted, listed, names, to_float, vector
from scream_ros.errors import ScreamError
from scream_ros.models.lqr import lqr, spectral_radius
from scream_ros.models.system import LinearSystem


def read_model(settings: Settings, dt: float, Q: Array, R: Array, K: Array | None) -> LinearSystem:
    A, B = settings.need("model.A"), settings.need("model.B")
    if "model.continuous" not in settings.given and _looks_continuous(A):
        raise ScreamError("model.continuous: is missing, and A looks like dx/dt; say true or false")
    with blamed_on("model"):
        build = LinearSystem.from_continuous if settings.get("model.continuous") else LinearSystem
        system = build(A, B, dt)
    try:
        lqr(system, Q, R)
    except ScreamError as error:
        prefix = "cost." if str(error).startswith(("Q:", "R:")) else ""
        raise ScreamError(f"{prefix}{error}") from error
    if K is not None:
        radius = spectral_radius(system.A - system.B @ K)
        if not radius < 1:
            raise ScreamError(
                f"controller.K: u = -K x does not stabilise the model; a pole is at {radius:g}"
            )
    return system


def _looks_continuous(A: Array) -> bool:
    """A row says that one state is another's integral, and as a step A would be wildly unstable."""
    integrals = (np.count_nonzero(A, axis=1) == 1) & (A.sum(axis=1) == 1) & (np.diag(A) == 0)
    return bool(integrals.any() and spectral_radius(A) > 2)


def read_limits(settings: Settings, u0: Array, sharing: Sharing | None) -> tuple[Array, Array]:
    if "limits.u_min" in settings.given:
        settings.need("limits.u_max")
    u_max = settings.get("limits.u_max", np.full(len(u0), math.inf))
    u_min = settings.get("limits.u_min", -u_max)
    if sharing:
        together = np.array([sharing.u_max[group].sum() for group in sharing.groups])
        u_min, u_max = np.maximum(u_min, -together), np.minimum(u_max, together)
    if not np.all(u_min < u_max):
        raise ScreamError(f"limits.u_max: must be above u_min, {u_min.tolist()}")
    if not np.all((u_min < u0) & (u0 < u_max)):
        raise ScreamError(
            f"operating_point.command: {u0.tolist()} must lie strictly between "
            f"limits.u_min and limits.u_max, {u_min.tolist()} and {u_max.tolist()}"
        )
    return u_min, u_max


def read_safety(
    settings: Settings,
    dt: float,
    x0: Array,
    u0: Array,
    limits: tuple[Array, Array],
    trim: Trim | None,
) -> Safety:
    given = settings.get("safety.command")
    command: Array | None = None if trim and not trim.speeds else u0
    with blamed_on("safety.command"):
        if isinstance(given, str) and given.lower() == "hold":
            if trim and trim.speeds:
                raise ScreamError("hold would keep the robot moving, since its commands are speeds")
            command = None
        elif given is not None:
            command = vector("input")(given, settings.sizes)
            if not np.all((limits[0] <= command) & (command <= limits[1])):
                raise ScreamError("is outside the limits")
    # A constant force holds a loaded robot only in one pose, with one load.
    holds_a_load = bool(u0.any()) and command is not None and np.allclose(command, u0, rtol=1e-3)
    brake = settings.get("safety.brake", holds_a_load)
    stale_after = settings.get("safety.stale_after", max(0.1, 5 * dt))
    if not stale_after > dt:
        raise ScreamError(
            f"safety.stale_after: must be longer than dt, {dt:g} s; got {stale_after:g}"
        )
    return Safety(
        None if brake and given is None else command,
        given is not None,
        brake,
        _stop_service(settings),
        *_envelope(settings, x0, centred=not trim),
        stale_after=stale_after,
        resume_within=settings.get("safety.resume_within"),
        listen_for=settings.get("safety.listen_for"),
        watchdog_after=settings.get("safety.watchdog_after", max(0.5, 2 * stale_after)),
    )


def _stop_service(settings: Settings) -> Service | None:
    if (
        not {"safety.stop_service", "safety.stop_type", "safety.stop_request"}
        & settings.given.keys()
    ):
        return None
    trigger = "std_srvs/srv/Trigger"
    return Service(
        ros_name("safety.stop_service", settings.need("safety.stop_service"), "service"),
        type_name("safety.stop_type", settings.get("safety.stop_type", trigger), trigger),
        read_constants(settings, "safety.stop_request"),
    )


def _envelope(settings: Settings, x0: Array, centred: bool) -> tuple[Array, Array]:
    low, high = np.empty(len(x0)), np.empty(len(x0))
    with blamed_on("safety.envelope"):
        given = settings.get("safety.envelope")
        entries = given if isinstance(given, list) else [given] * len(x0)
        for index, entry in enumerate(counted(entries, "state", settings.sizes)):
            if isinstance(entry, list) and len(entry) == 2:
                low[index] = to_float(entry[0], -math.inf) - x0[index]
                high[index] = to_float(entry[1], math.inf) - x0[index]
            else:
                high[index] = to_float(entry, math.inf)
                low[index] = -high[index]
            if not (centred or low[index] < high[index]):
                raise ScreamError(f"entry {index + 1} is empty")
            if centred and not low[index] < 0 < high[index]:
                raise ScreamError(
                    f"entry {index + 1} leaves out the operating point, {x0[index]:g}"
                )
    return low, high


def read_setpoint_age(settings: Settings, setpoint: Channel | None, trims: bool) -> float:
    """A speed must be repeated to stay in force. A position need not be, but see `Trim`."""
    usual = 0.5 if trims or (setpoint and "/Twist" in setpoint.type) else math.inf
    with blamed_on("setpoint.stale_after"):
        age = to_float(settings.get("setpoint.stale_after"), usual)
        if not age > 0:
            raise ScreamError(f"must be above 0, got {age:g}")
    return age


def read_path(settings: Settings, key: str, file: Path | None) -> Path | None:
    name = settings.get(key)
    return name and (file.parent if file else Path()) / Path(name).expanduser()


def read_exploration(settings: Settings, file: Path | None, room: Array) -> Exploration | None:
    if not settings.has("exploration", besides="save_to"):
        return None
    amplitude = settings.need("exploration.amplitude")
    if not np.all(amplitude < room):
        raise ScreamError(
            f"exploration.amplitude: must leave room for feedback, below {room.tolist()}"
        )
    beside = (file or Path("robot.yaml")).with_suffix(".identified.yaml")
    return Exploration(
        amplitude,
        settings.get("exploration.duration"),
        settings.get("exploration.horizon"),
        settings.get("exploration.hold"),
        read_path(settings, "exploration.save_to", file) or beside,
        int(settings.get("exploration.seed")),
    )


def read_sharing(settings: Settings) -> Sharing | None:
    """Also settles the number of actuators."""
    sizes = settings.sizes
    sizes["actuator"] = sizes["input"]
    if not settings.has("sharing"):
        return None
    entries = listed(settings.need("sharing.actuators"))
    with blamed_on("sharing.actuators"):
        if sizes["input"] == 1 and not isinstance(entries[0], list):
            entries = [entries]
        members = [listed(entry) for entry in counted(entries, "input", sizes, "lists")]
        if not all(members):
            raise ScreamError("every input needs an actuator")
        actuators = names([name for group in members for name in group], sizes)
    sizes["actuator"] = len(actuators)
    ends = np.cumsum([len(group) for group in members]).tolist()
    measured = {"sharing.topic", "sharing.type", "sharing.fields"} & settings.given.keys()
    return Sharing(
        actuators,
        tuple(map(slice, [0, *ends], ends)),
        settings.need("sharing.u_max"),
        settings.get("sharing.rates", np.ones(len(actuators))),
        read_channel(settings, "sharing", "actuator") if measured else None,
    )
