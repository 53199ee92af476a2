"""Share load among alternatives when the cost is a norm of what each has accumulated."""

from scream_ros.sharing.actuators import Actuator
from scream_ros.sharing.allocator import Allocator
from scream_ros.sharing.baselines import CertaintyEquivalence, EvenSplit, LeastLoaded
from scream_ros.sharing.costs import MAKESPAN, best_fixed_cost, best_split, global_cost
from scream_ros.sharing.ledger import Sharer
from scream_ros.sharing.sharer import LoadSharer

__all__ = [
    "MAKESPAN",
    "Actuator",
    "Allocator",
    "CertaintyEquivalence",
    "EvenSplit",
    "LeastLoaded",
    "LoadSharer",
    "Sharer",
    "best_fixed_cost",
    "best_split",
    "global_cost",
]
