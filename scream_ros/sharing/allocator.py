"""From a controller's inputs to the efforts of redundant actuators, evening out their wear."""

import copy
import math
from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from scream_ros.arrays import Array, vector
from scream_ros.errors import ScreamError
from scream_ros.sharing.actuators import Actuator, divide
from scream_ros.sharing.costs import best_fixed_cost, check_loads
from scream_ros.sharing.sharer import LoadSharer
from scream_ros.stateful import prefixed, under


class Allocator:
    """Divide each input among its actuators so that the most worn one wears least.

    Wear is taken as linear in effort: each period adds rate · |effort| · dt.

    Attributes:
        names: All actuators, in the order of efforts, rates and wear.
        rates: The wear rates in force.
        u_min, u_max: What each input's actuators can exert together.
    """

    def __init__(self, groups: Sequence[Sequence[Actuator]], dt: float) -> None:
        """Take one group of actuators for each input, and the period in seconds."""
        if not (groups and all(groups)):
            raise ScreamError("actuators: every input needs at least one")
        if not 0 < dt < math.inf:
            raise ScreamError(f"dt: must be positive, got {dt:g}")
        self.groups = [tuple(group) for group in groups]
        self.dt = dt
        self.names = [each.name for group in groups for each in group]
        for name in self.names:
            if self.names.count(name) > 1:
                raise ScreamError(f"actuators: {name} is named more than once")
        self.rates = np.array([each.wear_rate for group in groups for each in group], dtype=float)
        self.u_min = np.array([math.fsum(each.lowest for each in group) for group in groups])
        self.u_max = np.array([math.fsum(each.u_max for each in group) for group in groups])
        ends = accumulate(len(group) for group in groups)
        self._slices = [
            slice(end - len(group), end) for group, end in zip(groups, ends, strict=True)
        ]
        self._sharers = [LoadSharer(len(group)) for group in groups]

    @property
    def wear(self) -> Array:
        """The wear that each actuator has accumulated."""
        return np.concatenate([sharer.accumulated for sharer in self._sharers])

    def best_fixed_wear(self) -> Array:
        """Return each input's largest wear under the best fixed split, limits aside."""
        return np.array([best_fixed_cost(sharer.totals) for sharer in self._sharers])

    def allocate(self, u: ArrayLike) -> Array:
        """Return every actuator's effort for the command u. This changes no state."""
        commands = vector("u", u, len(self.groups)).tolist()
        efforts = []
        for command, sharer, group in zip(commands, self._sharers, self.groups, strict=True):
            efforts += divide(command, sharer.split().tolist(), group)
        return np.array(efforts)

    def combine(self, efforts: ArrayLike) -> Array:
        """Return the command that these efforts add up to."""
        checked = vector("efforts", efforts, len(self.names))
        return np.array([checked[part].sum() for part in self._slices])

    def record(self, efforts: ArrayLike) -> None:
        """Add the wear of the efforts exerted for one period."""
        sizes = np.abs(vector("efforts", efforts, len(self.names)))
        for sharer, part in zip(self._sharers, self._slices, strict=True):
            total = sizes[part].sum()
            if total > 0:
                sharer.observe(self.rates[part] * (total * self.dt), sizes[part] / total)

    def set_rates(self, rates: ArrayLike) -> None:
        """Use these wear rates from now on."""
        self.rates = check_loads("wear rates", rates, len(self.names))

    def worn(self) -> dict[str, float]:
        """Return each actuator's wear by its name."""
        return dict(zip(self.names, self.wear.tolist(), strict=True))

    def start_from(self, worn: Mapping[str, float]) -> None:
        """Begin again with this wear, by name. An actuator that is not named is new."""
        wear = check_loads(
            "saved wear", [worn.get(name, 0) for name in self.names], len(self.names)
        )
        self._sharers = [LoadSharer(len(group)) for group in self.groups]
        for sharer, part in zip(self._sharers, self._slices, strict=True):
            sharer.accumulated = wear[part].copy()

    def snapshot(self) -> dict[str, NDArray[Any]]:
        """Return the accumulated wear and the plan for it. Rates are not part of it."""
        arrays: dict[str, NDArray[Any]] = {}
        for index, (sharer, part) in enumerate(zip(self._sharers, self._slices, strict=True)):
            state = {"names": np.array(self.names[part]), **sharer.snapshot()}
            arrays |= prefixed(f"{index}.", state)
        return arrays

    def restore(self, snapshot: Mapping[str, NDArray[Any]]) -> None:
        """Continue from a snapshot of the same actuators. A refused one changes nothing."""
        sharers = copy.deepcopy(self._sharers)
        for index, (sharer, part) in enumerate(zip(sharers, self._slices, strict=True)):
            state = under(f"{index}.", snapshot)
            saved = np.ravel(state.get("names", [])).tolist()
            if saved != self.names[part]:
                raise ScreamError(f"saved wear: is for actuators {saved}, not {self.names[part]}")
            sharer.restore(state)
        self._sharers = sharers
