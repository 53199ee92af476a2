"""Saving and restoring the changing part of an object."""

from collections.abc import Iterator, Mapping
from typing import Any, ClassVar, TypeVar

import numpy as np
from numpy.typing import NDArray

from scream_ros.errors import ScreamError

Snapshot = dict[str, NDArray[Any]]


def prefixed(prefix: str, snapshot: Mapping[str, Any]) -> Snapshot:
    return {prefix + key: value for key, value in snapshot.items()}


def under(prefix: str, snapshot: Mapping[str, Any]) -> Snapshot:
    """Undo `prefixed`, and leave out all other entries."""
    return {key[len(prefix) :]: snapshot[key] for key in snapshot if key.startswith(prefix)}


class Stateful:
    """An object whose changing attributes are named in `state`.

    Each is an array of fixed shape, a number, another `Stateful`, or None for good. The names,
    joined by dots, are a snapshot's keys.
    """

    state: ClassVar[tuple[str, ...]] = ()

    def snapshot(self) -> Snapshot:
        """Return a copy of the state, from which `restore` continues bit for bit."""
        return {key: np.array(getattr(owner, name)) for key, owner, name in self._leaves("")}

    def restore(self, snapshot: Mapping[str, NDArray[Any]]) -> None:
        """Take over a snapshot's state: all of it, or none if any part does not fit."""
        leaves = list(self._leaves(""))
        for key, owner, name in leaves:
            if key not in snapshot or snapshot[key].shape != np.shape(getattr(owner, name)):
                raise ScreamError(f"learned state: '{key}' does not fit this controller")
            if not np.isfinite(snapshot[key]).all():
                raise ScreamError(f"learned state: '{key}' is not finite")
        for key, owner, name in leaves:
            value = snapshot[key]
            setattr(owner, name, np.array(value, order="C") if value.ndim else value.item())
        for owner in {id(owner): owner for _, owner, _ in leaves}.values():
            owner.restored()

    def restored(self) -> None:
        """Derive again what follows from the state, after `restore` has replaced it."""

    def _leaves(self, prefix: str) -> Iterator[tuple[str, "Stateful", str]]:
        for name in self.state:
            value = getattr(self, name)
            key = prefix + name.lstrip("_")
            if isinstance(value, Stateful):
                yield from value._leaves(key + ".")
            elif value is not None:
                yield key, self, name


Part = TypeVar("Part", bound=Stateful)


class Parts(Stateful, list[Part]):
    """A list of parts, whose states are saved by number."""

    def _leaves(self, prefix: str) -> Iterator[tuple[str, Stateful, str]]:
        for index, part in enumerate(self):
            yield from part._leaves(f"{prefix}{index}.")
