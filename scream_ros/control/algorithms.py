"""The causal controllers, by name."""

from collections.abc import Callable
from functools import partial
from typing import Any

from scream_ros.control.controller import Controller
from scream_ros.control.peers import DisturbanceObserver, IntegralLQR
from scream_ros.control.scream_control import ScreamControl
from scream_ros.control.system import LinearSystem
from scream_ros.control.tuning import ADER, OGD
from scream_ros.errors import ScreamError

ALGORITHMS: dict[str, Callable[..., Controller]] = {
    "scream": ScreamControl,
    "ader": partial(ScreamControl, tuning=ADER),
    "ogd": partial(ScreamControl, tuning=OGD),
    "lqr": Controller,
    "integral": IntegralLQR,
    "observer": DisturbanceObserver,
}


def make_controller(name: str, system: LinearSystem, **options: Any) -> Controller:
    """Return the controller called `name`; `options` are those of `Controller`."""
    if name.lower() not in ALGORITHMS:
        raise ScreamError(f"algorithm: expected one of {', '.join(ALGORITHMS)}, got '{name}'")
    return ALGORITHMS[name.lower()](system, **options)
