import numpy as np
import pytest
from scipy.optimize import minimize

from scream_ros.errors import ScreamError
from scream_ros.sharing import MAKESPAN, EvenSplit, best_fixed_cost, best_split, global_cost


def test_a_run_worked_by_hand():
    sharer = EvenSplit(2)
    for loads, split, accumulated, cost, best in [
        ([1, 1], [1 / 2, 1 / 2], [1 / 2, 1 / 2], 1 / 2, 1 / 2),
        ([1, 0], [1 / 2, 1 / 2], [1, 1 / 2], 1, 2 / 3),
        ([1, 0], [1 / 3, 2 / 3], [4 / 3, 1 / 2], 4 / 3, 3 / 4),
        ([0, 1], [1 / 4, 3 / 4], [4 / 3, 5 / 4], 4 / 3, 6 / 5),
    ]:
        assert best_split(sharer.totals) == pytest.approx(split)
        sharer.observe(loads, split)
        assert sharer.accumulated == pytest.approx(accumulated)
        assert sharer.cost() == pytest.approx(cost)
        assert best_fixed_cost(sharer.totals) == pytest.approx(best)
        assert sharer.regret() == pytest.approx(cost - best)


@pytest.mark.parametrize("norm", [1, 1.5, 2, 3, 8])
def test_the_best_split_agrees_with_a_numerical_search(norm):
    totals = np.random.default_rng(0).uniform(1, 5, 4)
    found = minimize(
        lambda split: np.linalg.norm(split * totals, norm),
        np.full(4, 0.25),
        bounds=[(0, 1)] * 4,
        constraints={"type": "eq", "fun": lambda split: split.sum() - 1},
        tol=1e-12,
    )
    assert best_split(totals, norm) == pytest.approx(found.x, abs=1e-4)
    assert best_fixed_cost(totals, norm) == pytest.approx(found.fun)


@pytest.mark.parametrize("norm", [1, 2, MAKESPAN])
def test_alternatives_without_load_take_everything(norm):
    assert best_split([3, 0, 0], norm) == pytest.approx([0, 0.5, 0.5])
    assert best_fixed_cost([3, 0, 0], norm) == 0


def test_extreme_scales_and_norms_stay_finite():
    assert global_cost([1e200, 1e200], 500) == pytest.approx(1e200 * 2 ** (1 / 500))
    assert best_split([1e-200, 1e200], 1.001) == pytest.approx([1, 0])


def test_beating_every_fixed_split_is_no_regret():
    sharer = EvenSplit(2)
    sharer.observe([1, 0], [0, 1])
    sharer.observe([0, 1], [1, 0])
    assert (sharer.cost(), best_fixed_cost(sharer.totals), sharer.regret()) == (0, 0.5, 0)


@pytest.mark.parametrize("norm", [0.5, 0, -1, float("nan"), "two", None])
def test_what_is_no_norm_is_refused(norm):
    with pytest.raises(ScreamError, match=r"^norm"):
        global_cost([1, 2], norm)
