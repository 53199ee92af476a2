"""One suite for OGD, Ader, Scream and Lazy Scream, on every domain."""

import math

import numpy as np
import pytest

from scream_ros.errors import ScreamError
from scream_ros.learning import (
    OGD,
    Ader,
    Ball,
    Box,
    LazyScream,
    OperatorNormBalls,
    Problem,
    Scream,
    dynamic_regret,
    path_length,
    play,
)

ALGORITHMS = pytest.mark.parametrize("algorithm", [OGD, Ader, Scream, LazyScream])
DOMAINS = pytest.mark.parametrize(
    "domain",
    [Ball(3, 0.7), Box([-1, 0.5, 0], [1, 1, 2]), OperatorNormBalls([1, 0.4], 2, 3)],
    ids=["ball", "box", "operator"],
)


class Distance:
    """Half the squared distance from the mean of the last decisions to a target."""

    def __init__(self, target):
        self.target = target

    def __call__(self, *decisions):
        return np.sum((np.mean(decisions, axis=0) - self.target) ** 2) / 2

    def gradient(self, decision):
        return decision - self.target


def literal(algorithm, domain, T, G, switching, losses):
    """The formulas as they are printed, one learner at a time."""
    D, lam = domain.diameter, 0 if algorithm is Ader else switching
    epoch = math.ceil(math.sqrt(lam)) if algorithm is LazyScream and lam else 1
    T, G = math.ceil(T / epoch), G * epoch
    N = 1 if algorithm is OGD else math.ceil(math.log2(1 + T) / 2) + 1
    eta = [2 ** (i - 1) * math.sqrt(D**2 / ((lam * G + G**2) * T)) for i in range(1, N + 1)]
    p = [(N + 1) / (N * i * (i + 1)) for i in range(1, N + 1)]
    epsilon = math.sqrt(2 / ((2 * lam + G) * (lam + G) * D**2 * T))
    now = before = [domain.project(np.zeros(domain.size))] * N
    played = []
    for start in range(0, len(losses), epoch):
        w = sum(p[i] * now[i] for i in range(N))
        g = sum(loss.gradient(w) for loss in losses[start : start + epoch])
        played += [w] * epoch
        surrogate = [g @ now[i] + lam * np.linalg.norm(now[i] - before[i]) for i in range(N)]
        p = [p[i] * math.exp(-epsilon * surrogate[i]) for i in range(N)]
        p = [each / sum(p) for each in p]
        before, now = now, [domain.project(now[i] - eta[i] * g) for i in range(N)]
    return np.array(played[: len(losses)])


def wild_losses(domain, rounds):
    return [Distance(row) for row in np.random.default_rng(0).normal(1, 2, (rounds, domain.size))]


@ALGORITHMS
@DOMAINS
@pytest.mark.parametrize("switching", [0, 7])
def test_decisions_are_those_of_the_printed_formulas(algorithm, domain, switching):
    losses = wild_losses(domain, 80)
    decisions = play(algorithm(Problem(domain, 80, 3, switching)), losses)
    assert decisions == pytest.approx(literal(algorithm, domain, 80, 3, switching, losses))
    assert decisions == pytest.approx(domain.project(decisions))


@ALGORITHMS
@DOMAINS
@pytest.mark.parametrize("memory", [0, 1])
def test_regret_per_round_falls_with_the_horizon(algorithm, domain, memory):
    ends = domain.project(np.array([[5.0], [-5.0]]) * np.ones(domain.size))
    D, per_round = domain.diameter, []
    for T in (100, 1600):
        targets = np.repeat(ends, T // 2, axis=0)
        losses = [Distance(target) for target in targets]
        problem = Problem.with_memory(domain, T, D, memory, lipschitz=D / (memory + 1))
        decisions = play(algorithm(problem), losses)
        per_round.append(dynamic_regret(losses, decisions, targets, memory=memory) / T)
    assert 0 < per_round[1] < 0.4 * per_round[0]


@ALGORITHMS
def test_a_restored_learner_continues_bit_for_bit(algorithm):
    problem, losses = Problem(Ball(3), 100, 3, 7), wild_losses(Ball(3), 50)
    first, second = algorithm(problem), algorithm(problem)
    play(first, losses)
    second.restore(first.snapshot())
    assert (play(first, losses) == play(second, losses)).all()
    assert first.weights.sum() == pytest.approx(1)


@ALGORITHMS
@pytest.mark.parametrize("gradient", [[1, np.nan], [np.inf, 0], [1, 2, 3], 1.0])
def test_a_bad_gradient_changes_nothing(algorithm, gradient):
    learner = algorithm(Problem(Ball(2), 10, 1))
    with pytest.raises(ScreamError, match="^gradient"):
        learner.update(gradient)
    assert not learner.decision.any()


def test_a_price_on_movement_calms_the_decisions():
    problem, losses = Problem(Ball(3), 2000, 5, 50), wild_losses(Ball(3), 2000)
    moved = [path_length(play(each(problem), losses)) for each in (Ader, Scream)]
    assert moved[1] < 0.3 * moved[0]


def test_regret_with_memory_and_switching_worked_by_hand():
    losses = [Distance(np.array([target])) for target in (0.0, 1.0, 1.0)]
    decisions, comparators = [[0], [0], [3]], [[0], [1], [1]]
    ours, theirs = (0 + 1 + 0.25) / 2, (0 + 0.25 + 0) / 2
    regret = dynamic_regret(losses, decisions, comparators, switching=2, memory=1)
    assert regret == pytest.approx(ours + 2 * 3 - theirs)
    assert Problem.with_memory(Ball(1), 10, 1, memory=3, lipschitz=2).switching == 18


def test_path_length_of_numbers_vectors_and_matrices():
    assert path_length([0, 2, 1]) == 3
    assert path_length([[0, 0], [3, 4], [3, 4]]) == 5
    assert path_length([np.zeros((2, 2)), np.ones((2, 2))]) == 2


@pytest.mark.parametrize("name", ["horizon", "gradient_bound", "switching"])
@pytest.mark.parametrize("value", [-1, np.nan, np.inf])
def test_bad_constants_are_refused_by_name(name, value):
    with pytest.raises(ScreamError, match=f"^{name}"):
        Problem(Ball(2), **{"horizon": 10, "gradient_bound": 1, name: value})
