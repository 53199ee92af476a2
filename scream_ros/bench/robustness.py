"""Scream.Control against the LQR it replaces, on robots that differ from its model."""

import csv
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from scream_ros.arrays import Array
from scream_ros.bench.cases import Case, draw
from scream_ros.bench.charts import OURS
from scream_ros.bench.flawed import LOST, FlawedCase, Outcome, draw_flawed
from scream_ros.bench.results import Result
from scream_ros.bench.runner import Options, parallel
from scream_ros.compensation.tuning import DEFAULT, Tuning

CASES_PER_SEED = 120
FLAWED_PER_SEED = 670
FIRST_UNTUNED = 40_000  # the defaults were tuned on cases below this number
TOLERATED, EXCURSION = 1.05, 1.5


def cost(case: Case, algorithm: str, **options: object) -> float:
    """Return the case's true cost, which is infinite if the plant fell."""
    run, problem = case.run(case.controller(algorithm, **options)), case.problem(true=False)
    return np.inf if run.fell else float(run.cost(problem.Q, problem.R).sum())


def share(case: Case) -> float:
    """Return Scream.Control's cost over LQR's: 0 if only LQR falls, and NaN if both do."""
    return cost(case, "scream") / cost(case, "lqr")


def flawed_shares(case: FlawedCase, tunings: Sequence[Tuning] = (DEFAULT,)) -> list[Outcome]:
    """Return each tuning's cost and peak excursion over LQR's, if the case counts."""
    lqr = case.baseline()
    if lqr is None:
        return []
    ours = (case.outcome("scream", LOST * lqr.peak, tuning=tuning) for tuning in tunings)
    return [Outcome(each.cost / lqr.cost, each.peak / lqr.peak) for each in ours]


def flawed_cases(count: int, options: Options) -> list[FlawedCase]:
    numbers = range(FIRST_UNTUNED, FIRST_UNTUNED + (6 if options.quick else count))
    return [draw_flawed(number, 5.0 if options.quick else 40.0) for number in numbers]


def run(out: Path, options: Options) -> list[Result]:
    return _wrong_models(out, options) + _flawed(out, options)


def _wrong_models(out: Path, options: Options) -> list[Result]:
    count, duration = (6, 5.0) if options.quick else (CASES_PER_SEED * options.seeds, 120.0)
    drawn = [draw(FIRST_UNTUNED + number, duration) for number in range(count)]
    every = np.array(parallel(share, drawn, options, "wrong models"))
    cases = [case for case, value in zip(drawn, every, strict=True) if value > 0]
    shares = every[every > 0]
    _list(out / "cases.csv", cases, ["share of LQR's cost"], shares[:, None].tolist())
    groups: dict[str, list[float]] = {}
    for case, value in zip(cases, shares, strict=True):
        smooth = () if "friction" in case.faults else ("no friction",)
        for name in ("all", case.plant, *case.faults, *smooth):
            groups.setdefault(name, []).append(value)
    _plot({name: np.array(groups[name]) for name in groups if name in PLOTTED}, out)
    results = [Result("median", OURS, float(np.median(shares)))]
    results.append(Result("worst", OURS, float(shares[np.isfinite(shares)].max())))
    results.append(Result("falls", OURS, float(np.isinf(shares).sum())))
    results.append(Result("held where LQR falls", OURS, float((every == 0).sum())))
    for name in sorted(groups):
        results += [Result(name, *figure) for figure in _figures(np.array(groups[name])).items()]
    return results


def _flawed(out: Path, options: Options) -> list[Result]:
    drawn = flawed_cases(FLAWED_PER_SEED * options.seeds, options)
    found = zip(drawn, parallel(flawed_shares, drawn, options, "flaws"), strict=True)
    counted = [(case, outcomes[0]) for case, outcomes in found if outcomes]
    titles = ["share of LQR's cost", "share of LQR's peak excursion"]
    _list(out / "flawed.csv", [case for case, _ in counted], titles, [each for _, each in counted])
    groups: dict[str, list[Outcome]] = {}
    for case, outcome in counted:
        for name in ("all", case.plant, *case.faults):
            groups.setdefault(f"flawed: {name}", []).append(outcome)
    return [
        Result(name, *figure) for name in sorted(groups) for figure in summary(groups[name]).items()
    ]


def summary(outcomes: Sequence[Outcome]) -> dict[str, float]:
    costs, peaks = np.array(outcomes).T
    return _figures(costs) | {f"peak above {EXCURSION}": int((peaks > EXCURSION).sum())}


def _list(
    path: Path,
    cases: Sequence[Case | FlawedCase],
    titles: list[str],
    rows: Sequence[Sequence[float]],
) -> None:
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["case", "plant", "disturbance", "faults", *titles])
        for case, row in zip(cases, rows, strict=True):
            writer.writerow(
                [case.number, case.plant, case.disturbance, "; ".join(case.faults), *row]
            )


PLOTTED = ("all", "no friction", "friction", "saturation", "kick", "delay 3")


def _figures(shares: Array) -> dict[str, float]:
    held = shares[np.isfinite(shares)]
    return {
        "cases LQR holds": len(shares),
        "falls": len(shares) - len(held),
        "median": float(np.median(shares)),
        f"above {TOLERATED}": int((held > TOLERATED).sum()),
        "worst": float(held.max(initial=0)),
    }


def _plot(groups: dict[str, Array], out: Path) -> None:
    figure = Figure(figsize=(8, 4), layout="constrained")
    axes = figure.subplots()
    for name, shares in groups.items():
        ranks = np.arange(1, len(shares) + 1) / len(shares)
        axes.step(
            np.sort(shares.clip(0, 2)),
            ranks,
            where="post",
            label=name,
            lw=2.5 if name == "all" else 1,
        )
    axes.axvline(1, color="gray", linewidth=0.8)
    axes.set(xlabel="cost as a share of LQR's", ylabel="share of cases below", xlim=(0, 1.5))
    axes.legend()
    figure.savefig(out / "robustness.png", dpi=80)
