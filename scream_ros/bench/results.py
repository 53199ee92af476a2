"""A benchmark's figures, as results.json and as a table."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from scream_ros.files import write_atomically


@dataclass(frozen=True)
class Result:
    """One figure: its mean and standard deviation over seeds."""

    scenario: str
    algorithm: str
    mean: float
    std: float = 0.0

    @classmethod
    def of(cls, scenario: str, algorithm: str, values: ArrayLike) -> "Result":
        array = np.asarray(values, dtype=float)
        spread = array.std() if np.isfinite(array).all() else 0.0
        return cls(scenario, algorithm, float(array.mean()), float(spread))


def write_results(path: Path, results: Sequence[Result]) -> None:
    write_atomically(path, json.dumps([asdict(result) for result in results], indent=1).encode())


def table(results: Sequence[Result]) -> str:
    """Return Markdown tables: one for each set of scenarios that ran the same algorithms."""
    rows: dict[str, dict[str, str]] = {}
    for result in results:
        spread = (
            f" ± {float(f'{result.std:.1g}'):g}" if result.std > 1e-4 * abs(result.mean) else ""
        )
        mean = f"{result.mean:,.0f}" if abs(result.mean) >= 1000 else f"{result.mean:.4g}"
        rows.setdefault(result.scenario, {})[result.algorithm] = mean + spread
    groups: dict[tuple[str, ...], list[list[str]]] = {}
    for scenario, cells in rows.items():
        groups.setdefault(tuple(cells), []).append([scenario, *cells.values()])
    return "\n\n".join(_markdown(["scenario", *names], body) for names, body in groups.items())


def _markdown(header: list[str], body: list[list[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(header, *body, strict=True)]
    lines = [header, ["-" * width for width in widths], *body]
    return "\n".join("| " + " | ".join(map(str.ljust, line, widths)) + " |" for line in lines)
