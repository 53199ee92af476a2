"""The progress bar."""

from collections.abc import Iterable
from typing import Any

from tqdm import tqdm


def progress(title: str, total: int, items: Iterable[Any] | None = None) -> Any:
    """A bar on standard error, which appears once the work has taken a moment."""
    return tqdm(items, title, total, leave=False, unit="", unit_scale=True, mininterval=1, delay=1)
