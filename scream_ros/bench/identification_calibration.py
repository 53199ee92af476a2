"""Can `identify` be believed? Its verdicts on drawn logs, against the plants that made them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from scream_ros.bench.identification_logs import SENSORS, UNRECORDED, DrawnLog, draw_log
from scream_ros.bench.results import Result
from scream_ros.bench.runner import Options, parallel
from scream_ros.control.baseline import Baseline
from scream_ros.estimation.observer import Observer
from scream_ros.identification.fitting import Identification
from scream_ros.identification.model import Model
from scream_ros.identification.pipeline import identify
from scream_ros.identification.response import Yardstick
from scream_ros.models.costs import QuadraticCost
from scream_ros.models.loop import Loop
from scream_ros.models.system import LinearSystem

LOGS_PER_SEED = 100
FIRST_LOG = 1000
RECOVERY = 2000  # steps that a controller with an observer is watched for


@dataclass(frozen=True)
class Outcome:
    """`error` and `stated` are those of the closed-loop impulse response, under the file's gain."""

    sensors: str
    signal: str
    well_excited: bool
    accepted: bool
    lost: bool = False
    error: float = np.nan
    stated: float = np.nan


def judge(log: DrawnLog, result: Identification) -> Outcome:
    """Run an accepted model's controller on the true plant."""
    kind = log.sensors, log.signal, log.well_excited
    if not (result.accepted and result.model and result.validation and result.cost):
        return Outcome(*kind, False)
    model, cost, n = result.model, result.cost, result.model.system.states
    # The true plant, with the model's states first.
    states = [*log.seen, *(log.seen[position] + log.joints for position, _ in model.estimated)][:n]
    order = states + [state for state in range(log.truth.states) if state not in states]
    if len(order) > log.truth.states or max(states) >= 2 * log.joints:
        return Outcome(*kind, True, True, np.inf, result.validation.uncertainty)  # no such state
    truth = LinearSystem(log.truth.A[np.ix_(order, order)], log.truth.B[order], log.truth.dt)
    baseline = Baseline(model.system, cost.Q, cost.R, K=model.K, delay=model.delay)
    gain = np.insert(baseline.feedback.gain, [n] * (truth.states - n), 0, axis=1)
    loop = Loop.of(truth.A, truth.B, gain, log.delay)
    lost = not (loop.growth < 0 and _recovers(truth, log.delay, model, cost, baseline))
    error = Yardstick(baseline.feedback).error(loop)
    return Outcome(*kind, True, lost, error, result.validation.uncertainty)


def _recovers(
    truth: LinearSystem, delay: int, model: Model, cost: QuadraticCost, baseline: Baseline
) -> bool:
    """Whether a push dies away when the velocities come from the node's observer."""
    if not model.estimated:
        return True
    noise = np.zeros(model.system.states)
    noise[[velocity for _, velocity in model.estimated]] = np.inf
    observer = Observer(model.system, cost.Q, cost.R, noise=noise, delay=model.delay)
    x = truth.B.sum(axis=1)
    sizes: list[float] = []
    sent = np.zeros((baseline.feedback.queued + delay + 1, truth.inputs))
    for t in range(RECOVERY):
        u = baseline.command(observer.estimate(x[: len(noise)].tolist(), min(t, 1)), None, sent)
        observer.advance(u)
        sent = np.vstack([u, sent[:-1]])
        x = truth.step(x, sent[delay])
        sizes.append(min(float(x @ x), 1e100))
        if sizes[-1] == 1e100:
            return False
    return max(sizes[-RECOVERY // 4 :]) < max(sizes[: RECOVERY // 2])


def trial(seed: int) -> Outcome:
    """Identify one log as the command does from a bare CSV: with no cost and no gain given."""
    log = draw_log(seed)
    return judge(log, identify([(log.y, log.u)], log.truth.dt))


def run(options: Options) -> list[Result]:
    count = 10 if options.quick else LOGS_PER_SEED * options.seeds
    numbers = range(FIRST_LOG, FIRST_LOG + count)
    return summary(parallel(trial, numbers, options, "drawn logs"))


def summary(outcomes: Sequence[Outcome]) -> list[Result]:
    groups: dict[str, Callable[[Outcome], bool]] = {
        "all logs": lambda each: True,
        "the feedback's sensors all recorded": lambda each: each.sensors != UNRECORDED,
        "well excited": lambda each: each.well_excited,
        "no test signal": lambda each: each.signal == "none",
    }
    rows = {title: list(filter(belongs, outcomes)) for title, belongs in groups.items()}
    rows |= {
        f"sensors: {kind}": [each for each in outcomes if each.sensors == kind] for kind in SENSORS
    }
    results = []
    for title, group in rows.items():
        accepted = [each for each in group if each.accepted]
        figures = {
            "logs": len(group),
            "accepted": len(accepted),
            "robots lost": sum(each.lost for each in accepted),
            "within the stated error": sum(each.error <= each.stated for each in accepted),
            "median error": np.median([each.error for each in accepted] or [0]),
            "median stated": np.median([each.stated for each in accepted] or [0]),
        }
        results += [Result(title, key, float(value)) for key, value in figures.items()]
    return results
