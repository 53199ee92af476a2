"""Kinds of value in a robot file: each reads what a person typed, or says what is wrong."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from scream_ros.arrays import Array
from scream_ros.errors import ScreamError

Sizes = Mapping[str, int]
Kind = Callable[[Any, Sizes], Any]


def shown(value: Any) -> str:
    """A value as it fits in a one-line message."""
    if isinstance(value, (list, dict)):
        return "a list" if isinstance(value, list) else "a mapping"
    return repr(value)[:60]


def to_float(value: Any, blank: float | None = None) -> float:
    """A finite number. Where `blank` is given, it stands for null, and infinities pass."""
    if value is None and blank is not None:
        return blank
    try:
        number = math.nan if isinstance(value, bool) else float(value)
    except (TypeError, ValueError, OverflowError):
        number = math.nan
    if math.isfinite(number) or (blank is not None and math.isinf(number)):
        return number
    raise ScreamError(f"expected a finite number such as 0.5, got {shown(value)}")


def number(low: float, high: float) -> Kind:
    def read(value: Any, sizes: Sizes) -> float:
        result = to_float(value)
        if not low <= result <= high:
            raise ScreamError(f"must be from {low:g} to {high:g}, got {result:g}")
        return result

    return read


def flag(value: Any, sizes: Sizes) -> bool:
    word = str(value).lower()
    if word not in ("true", "yes", "on", "false", "no", "off"):
        raise ScreamError(f"expected true or false, got {shown(value)}")
    return word in ("true", "yes", "on")


def text(value: Any, sizes: Sizes) -> str:
    if isinstance(value, (list, dict)) or value is None or not str(value).strip():
        raise ScreamError(f"expected a name, got {shown(value)}")
    return str(value).strip()


def listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def names(value: Any, sizes: Sizes) -> tuple[str, ...]:
    result = tuple(text(item, sizes) for item in listed(value))
    if len(set(result)) < len(result):
        raise ScreamError(f"{max(result, key=result.count)!r} is named twice")
    return result


def counted(items: list[Any], size: str, sizes: Sizes, what: str = "values") -> list[Any]:
    if len(items) != sizes[size]:
        raise ScreamError(f"needs {sizes[size]} {what}, one for each {size}, got {len(items)}")
    return items


def vector(size: str, above: float = -math.inf, blank: float | None = None) -> Kind:
    """One number for each `size`; a bare number stands for all of them."""

    def read(value: Any, sizes: Sizes) -> Array:
        items = counted(value, size, sizes) if isinstance(value, list) else [value] * sizes[size]
        result = np.array([to_float(item, blank) for item in items])
        if not np.all(result > above):
            raise ScreamError(f"every value must be above {above:g}, got {result.min():g}")
        return result

    return read


def amounts(size: str, blank: float | None = None) -> Kind:
    """A vector without negative values."""

    def read(value: Any, sizes: Sizes) -> Array:
        result: Array = vector(size, blank=blank)(value, sizes)
        if not np.all(result >= 0):
            raise ScreamError(f"no value may be negative, got {result.min():g}")
        return result

    return read


def matrix(rows: str, columns: str) -> Kind:
    """A list of rows. A single row or column may be written flat."""

    def read(value: Any, sizes: Sizes) -> Array:
        items = listed(value)
        if sizes[rows] == 1 and not isinstance(items[0], list):
            items = [items]
        table = [
            counted(listed(row), columns, sizes, "values in each row")
            for row in counted(items, rows, sizes, "rows")
        ]
        return np.array([[to_float(item) for item in row] for row in table])

    return read


def weights(size: str, definite: bool) -> Kind:
    """A cost matrix, as its diagonal or as rows."""

    def read(value: Any, sizes: Sizes) -> Array:
        if isinstance(listed(value)[0], list):
            W: Array = matrix(size, size)(value, sizes)
        else:
            W = np.diag(vector(size)(value, sizes))
        scale = np.sqrt(np.where(np.diag(W) > 0, np.diag(W), 1.0))  # so that units do not matter
        unit = W / np.outer(scale, scale)
        if not np.allclose(unit, unit.T, atol=1e-6):
            raise ScreamError("must be symmetric")
        floor = 1e-12 if definite else -1e-9
        if not (np.linalg.eigvalsh(unit)[0] > floor and np.diag(W).min() >= 0 and W.any()):
            wanted = "positive definite" if definite else "positive semidefinite, and not zero"
            raise ScreamError(f"must be {wanted}; least eigenvalue {np.linalg.eigvalsh(W)[0]:g}")
        return (W + W.T) / 2

    return read


def anything(value: Any, sizes: Sizes) -> Any:
    """A value with a structure of its own, which its user checks."""
    return value
