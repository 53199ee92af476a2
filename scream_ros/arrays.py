"""Checked conversion of users' numbers to arrays."""

from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from scream_ros.errors import ScreamError

Array: TypeAlias = NDArray[np.float64]
TINY = 1e-120  # keeps a cost that may be zero from dividing by zero


def numbers(name: str, value: ArrayLike, infinite: bool = False) -> Array:
    """Return a copy of `value` as floats, of any shape; finite, unless `infinite` allows inf."""
    try:
        array = np.array(value, dtype=float)
    except (TypeError, ValueError):
        raise ScreamError(f"{name}: expected numbers, in rows of equal length") from None
    if (np.isnan(array) if infinite else ~np.isfinite(array)).any():
        raise ScreamError(f"{name}: every entry must be finite")
    return array


def matrix(
    name: str, value: ArrayLike, shape: tuple[int | None, int | None] = (None, None)
) -> Array:
    """Return a finite matrix of `shape`, in which None stands for any size.

    A flat list is read as the one row or column that `shape` leaves room for.
    """
    array = given = numbers(name, value)
    if array.ndim < 2:
        array = array.reshape((1, array.size) if shape[0] == 1 else (array.size, 1))
    fits = all(want in (None, got) for want, got in zip(shape, array.shape, strict=False))
    if array.ndim != 2 or array.size == 0 or not fits:
        wanted = " x ".join("any" if size is None else str(size) for size in shape)
        raise ScreamError(f"{name}: expected a {wanted} matrix, got {_describe(given)}")
    return array


def vector(name: str, value: ArrayLike, size: int, infinite: bool = False) -> Array:
    """Return a finite vector of `size` entries. A bare number fills all of them."""
    array = numbers(name, value, infinite)
    if array.ndim == 0:
        return np.full(size, array)
    if array.size != size or max(array.shape) != size:
        raise ScreamError(f"{name}: expected {size} values, got {_describe(array)}")
    return array.reshape(size)


def rows(name: str, value: ArrayLike, size: int) -> Array:
    """Return any number of rows of `size` entries, none at all included, each below 1e50."""
    array = numbers(name, value)
    if array.shape[1:] != (size,):
        shape = (1 if array.shape == (size,) else None, size)
        array = matrix(name, array, shape) if array.size else np.zeros((0, size))
    if not np.vdot(array, array) < 1e100:
        raise ScreamError(f"{name}: every entry must be finite and below 1e50")
    return array


def _describe(array: Array) -> str:
    return " x ".join(map(str, array.shape)) if array.ndim > 1 else f"a list of {array.size}"


def paired(a: Array, b: Array) -> Array:
    """Return the inner product of each entry of the stack `a` with the same entry of `b`.

    For a few short entries this is several times quicker than einsum.
    """
    return a.reshape(len(a), -1).dot(b.reshape(len(b), -1).T).diagonal()


def windows(array: Array, length: int) -> Array:
    """Return every run of `length` values of a contiguous array, as the rows of a view.

    This is `sliding_window_view` of the flattened array, in a tenth of its time.
    """
    shape = (array.size - length + 1, length)
    return np.ndarray(shape, array.dtype, array.data, strides=(array.itemsize,) * 2)
