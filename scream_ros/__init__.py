"""A controller that learns to cancel disturbances while the robot runs."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from scream_ros.control.scream_control import ScreamControl
    from scream_ros.control.scream_trim import ScreamTrim
    from scream_ros.errors import ScreamError
    from scream_ros.estimation.observer import Observer
    from scream_ros.models.costs import QuadraticCost
    from scream_ros.models.system import LinearSystem
    from scream_ros.runtime.standalone import from_file
    from scream_ros.sharing.sharer import LoadSharer

__all__ = [
    "LinearSystem",
    "LoadSharer",
    "Observer",
    "QuadraticCost",
    "ScreamControl",
    "ScreamError",
    "ScreamTrim",
    "from_file",
]

# Loaded on first use, so that the command line can limit BLAS threads before NumPy starts.
_MODULES = {
    "LinearSystem": "models.system",
    "LoadSharer": "sharing.sharer",
    "Observer": "estimation.observer",
    "from_file": "runtime.standalone",
    "QuadraticCost": "models.costs",
    "ScreamControl": "control.scream_control",
    "ScreamTrim": "control.scream_trim",
    "ScreamError": "errors",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'scream_ros' has no attribute '{name}'")
    return getattr(import_module(f"scream_ros.{_MODULES[name]}"), name)
