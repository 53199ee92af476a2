"""A controller that learns to cancel disturbances while the robot runs."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from scream_ros.control.costs import QuadraticCost
    from scream_ros.control.scream_control import ScreamControl
    from scream_ros.control.system import LinearSystem
    from scream_ros.errors import ScreamError
    from scream_ros.sharing.sharer import LoadSharer

__all__ = ["LinearSystem", "LoadSharer", "QuadraticCost", "ScreamControl", "ScreamError"]

# Loaded on first use, so that the command line can limit BLAS threads before NumPy starts.
_MODULES = {
    "LinearSystem": "control.system",
    "LoadSharer": "sharing.sharer",
    "QuadraticCost": "control.costs",
    "ScreamControl": "control.scream_control",
    "ScreamError": "errors",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'scream_ros' has no attribute '{name}'")
    return getattr(import_module(f"scream_ros.{_MODULES[name]}"), name)
