"""The causal controllers, by name. Each is a baseline and a few parts."""

from collections.abc import Callable
from functools import partial
from typing import Any

from scream_ros.compensation.compensator import Compensator
from scream_ros.compensation.peers import DisturbanceObserver, IntegralAction
from scream_ros.compensation.tuning import ADER, OGD
from scream_ros.control.baseline import Baseline
from scream_ros.control.controller import Controller
from scream_ros.control.paper import PaperControl
from scream_ros.control.scream_control import ScreamControl
from scream_ros.control.stability import PaperTuning
from scream_ros.errors import ScreamError
from scream_ros.models.system import LinearSystem

# The paper's tuning needs a horizon and a bound on ‖w‖, which a robot file does not give.
PAPER_TUNING = PaperTuning(horizon=10**6, disturbance_bound=1.0)


def _unsupervised(kind: type[Compensator], system: LinearSystem, **options: Any) -> Controller:
    own = {name: options.pop(name) for name in ("bandwidth", "gain") if name in options}
    baseline = Baseline(system, **options)
    return Controller(baseline, kind(baseline.feedback, **own))


ALGORITHMS: dict[str, Callable[..., Controller]] = {
    "scream": ScreamControl,
    "ader": partial(ScreamControl, tuning=ADER),
    "ogd": partial(ScreamControl, tuning=OGD),
    "lqr": partial(_unsupervised, Compensator),
    "integral": partial(_unsupervised, IntegralAction),
    "observer": partial(_unsupervised, DisturbanceObserver),
    "paper": partial(PaperControl, "Scream.Control", tuning=PAPER_TUNING),
}


def make_controller(name: str, system: LinearSystem, **options: Any) -> Controller:
    """Return the controller called `name`; `options` are those of `Baseline`, and its own."""
    if name.lower() not in ALGORITHMS:
        raise ScreamError(f"algorithm: expected one of {', '.join(ALGORITHMS)}, got '{name}'")
    return ALGORITHMS[name.lower()](system, **options)
