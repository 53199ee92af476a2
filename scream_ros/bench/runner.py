"""Running a benchmark's jobs on all cores."""

import os
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from multiprocessing import get_context
from pathlib import Path
from typing import TypeVar

from tqdm import tqdm

DATA = Path("../shared/data")

Job = TypeVar("Job")
Outcome = TypeVar("Outcome")


@dataclass(frozen=True)
class Options:
    """What the command line asked of a benchmark."""

    seeds: int = 5
    jobs: int | None = None
    quick: bool = False
    config: Path | None = None
    data: Path | None = None

    def public(self, name: str, needed_for: str) -> Path | None:
        """Return a file of the public data, which is not shipped, or say that it is missing."""
        path = (self.data or DATA) / name
        if path.exists():
            return path
        print(f"{needed_for}: left out, as {path} is missing (see --data)", file=sys.stderr)
        return None


def parallel(
    function: Callable[[Job], Outcome], jobs: Sequence[Job], options: Options, title: str
) -> list[Outcome]:
    """Return `function` of every job, in order, showing progress on standard error."""
    workers = min(options.jobs or os.cpu_count() or 1, len(jobs))
    if workers <= 1:
        return [function(job) for job in tqdm(jobs, title, mininterval=1)]
    pool = ProcessPoolExecutor(workers, get_context("spawn"))
    try:
        return list(tqdm(pool.map(function, jobs), title, len(jobs), mininterval=1))
    finally:
        pool.shutdown(cancel_futures=True)
