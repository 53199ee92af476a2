"""What a controller has learned, as named arrays that outlive the code that learned them.

docs/stored-data.md defines each name. Nothing of a run's recent history is among them: no
command, no state and no filter's content.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scream_ros.arrays import Array
from scream_ros.errors import ScreamError

Learned = dict[str, NDArray[Any]]


def entry(learned: Mapping[str, Any], name: str, shape: tuple[int, ...] = ()) -> Array:
    """Return a copy of a numeric entry, or refuse one that is absent, misshapen or not finite."""
    if name not in learned or np.shape(learned[name]) != shape:
        raise ScreamError(f"learned state: '{name}' does not fit this controller")
    value = np.array(learned[name], dtype=float, order="C")
    if not np.isfinite(value).all():
        raise ScreamError(f"learned state: '{name}' is not finite")
    return value
