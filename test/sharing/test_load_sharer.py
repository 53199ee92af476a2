import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scream_ros.errors import ScreamError
from scream_ros.sharing import MAKESPAN, CertaintyEquivalence, LeastLoaded, LoadSharer, best_split
from scream_ros.sharing.sharer import balancing_split


def play(sharer, loads):
    for row in loads:
        sharer.observe(row)
    return sharer


def one_or_the_other(seed, steps):
    return np.eye(2)[np.random.default_rng(seed).integers(2, size=steps)]


def mean_regret(make, steps=1600):
    return np.mean([play(make(), one_or_the_other(seed, steps)).regret() for seed in range(12)])


def test_phases_beat_the_obvious_rules():
    assert mean_regret(lambda: LoadSharer(2, 1600, means=[0.5, 0.5])) < 1.5
    assert mean_regret(lambda: LoadSharer(2, 1600)) < 1.5
    assert mean_regret(lambda: LoadSharer(2)) < 3
    assert mean_regret(lambda: LeastLoaded(2)) > 3
    assert mean_regret(lambda: CertaintyEquivalence(2)) > 5


def test_the_makespan_split_is_the_stated_formula():
    accumulated, means = np.array([5.0, 6.0, 4.0]), np.array([0.2, 0.5, 0.9])
    best = (1 / means) / (1 / means).sum()
    expected = best + (best @ accumulated - accumulated) / (40 * means)
    assert balancing_split(accumulated, means, 40, MAKESPAN) == pytest.approx(expected)


@pytest.mark.parametrize("norm", [2, 3, MAKESPAN])
def test_a_phase_of_mean_loads_ends_in_the_best_proportions(norm):
    accumulated, means = np.array([5.0, 6.0, 4.0]), np.array([0.2, 0.5, 0.9])
    end = accumulated + 400 * balancing_split(accumulated, means, 400, norm) * means
    ratios = end / (best_split(means, norm) * means)
    assert ratios == pytest.approx(np.full(3, ratios[0]))


def test_an_idle_alternative_is_dropped_as_soon_as_it_shows_load():
    sharer = play(LoadSharer(2, 1000), [[0, 1]] * 300)
    assert sharer.split() == pytest.approx([1, 0])
    sharer.observe([1000, 1])
    assert sharer.split() == pytest.approx([0, 1])


def test_it_goes_on_past_its_horizon():
    assert play(LoadSharer(2, 10), [[1, 3]] * 500).regret() < 0.01


def test_the_scale_of_the_loads_does_not_matter():
    loads = np.random.default_rng(0).uniform(size=(300, 3))
    small, large = (play(LoadSharer(3), scale * loads) for scale in (1e-9, 1e9))
    assert small.split() == pytest.approx(large.split())


@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    st.lists(st.tuples(*[st.just(0.0) | st.floats(0, 1e9)] * 3), max_size=30),
    st.none() | st.integers(1, 40),
    st.sampled_from([1, 2, "makespan"]),
    st.none() | st.tuples(*[st.floats(0, 10)] * 3),
)
def test_every_split_is_a_distribution(loads, horizon, norm, means):
    sharer = LoadSharer(3, horizon, norm=norm, means=means)
    for row in loads:
        sharer.observe(row)
        assert sharer.split().min() >= 0
        assert sharer.split().sum() == pytest.approx(1)


@pytest.mark.parametrize("loads", [[1, -0.1], [1, np.nan], [np.inf, 1], [1, 2, 3], ["a", 1]])
def test_bad_loads_are_refused_and_change_nothing(loads):
    sharer = play(LoadSharer(2), [[1, 2]])
    with pytest.raises(ScreamError, match=r"^loads"):
        sharer.observe(loads)
    assert (sharer.steps, sharer.totals.tolist()) == (1, [1, 2])


@pytest.mark.parametrize(
    ("name", "value"), [("n", 0), ("n", 2.5), ("horizon", 0), ("horizon", np.nan), ("means", [1])]
)
def test_bad_settings_are_refused_by_name(name, value):
    with pytest.raises(ScreamError, match=f"^{name}"):
        LoadSharer(**{"n": 2, name: value})


def test_shares_that_do_not_sum_to_one_are_refused():
    with pytest.raises(ScreamError, match=r"^split"):
        LoadSharer(2).observe([1, 1], [0.5, 0.6])
