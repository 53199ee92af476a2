from itertools import islice

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from scream_ros.errors import ScreamError
from scream_ros.simulation.file import load_scenario
from scream_ros.simulation.plants import CartPole

PLANT = CartPole().linear()
CART, BOB = 0, 1
TIME = 0.01 * np.arange(12_000)


@pytest.fixture
def scenario_of(tmp_path):
    def load(text, **options):
        (tmp_path / "scenario.yaml").write_text(text)
        return load_scenario(tmp_path / "scenario.yaml", **options)

    return load


def sine_of(frequencies):
    """Integrate the frequency at mid-step into a phase."""
    return np.sin(2 * np.pi * 0.01 * (np.cumsum(frequencies) - frequencies))


def test_tones_hop_without_a_jump_and_start_over():
    frequencies = np.repeat([0.5, 1.7, 0.9, 1.3, 0.4, 2.0, 0.7, 1.1] * 2, 1500)
    forces = load_scenario("tone-bob").sample(PLANT, 24_000)
    assert_allclose(forces[:, BOB], 0.3 * sine_of(frequencies), atol=1e-8)
    assert forces[:, CART].std() == pytest.approx(0.1, rel=0.03)


def test_sweep():
    frequencies = 1 + 0.7 * np.sin(2 * np.pi * (TIME + 0.005) / 60)
    forces = load_scenario("sweep").sample(PLANT, len(TIME))
    assert_allclose(forces[:, BOB], 0.3 * sine_of(frequencies), atol=1e-5)


def test_steps():
    means = load_scenario("steps").sample(PLANT, len(TIME))[:, CART].reshape(8, -1).mean(axis=1)
    assert_allclose(means, [2, -1, 3, -2.5, 0.5, -3, 1.5, -0.5], atol=0.01)


def test_gusts_have_their_deviation_and_memory():
    gust = load_scenario("gust").sample(PLANT, 500_000)[:, BOB]
    assert gust.std() == pytest.approx(0.1, rel=0.05)
    assert np.corrcoef(gust[200:], gust[:-200])[0, 1] == pytest.approx(np.exp(-1), abs=0.04)


def test_a_seed_gives_one_signal_however_it_is_read():
    scenario = load_scenario("gust")
    forces = scenario.sample(PLANT, 3000, seed=4)
    assert_array_equal(forces, list(islice(scenario.stream(PLANT, seed=4), 3000)))
    assert_array_equal(forces[:100], scenario.sample(PLANT, 100, seed=4))
    assert not np.any(forces == scenario.sample(PLANT, 3000, seed=5))


def test_start_stop_and_kicks(scenario_of):
    forces = scenario_of(
        "Forces:\n"
        "- {kind: Steps, at: cart, levels: [1, 2], every: 5, start: 15, stop: 25}\n"
        "- {kind: kick, at: bob, impulse: 5e-2, start: 30}\n"
    ).sample(PLANT, 4000)
    assert_array_equal(forces[:, CART], np.repeat([0, 1, 2, 0], [1500, 500, 500, 1500]))
    assert_array_equal(forces[:, BOB], 5 * (np.arange(4000) == 3000))


def test_a_record_lies_beside_its_scenario_and_loops(scenario_of, tmp_path):
    (tmp_path / "ramp.csv").write_text("time;load\n10;0\n10,5;1\n11;2\n")
    scenario = scenario_of("forces: [{kind: record, at: bob, file: ramp.csv, scale: 3}]")
    assert_allclose(scenario.sample(PLANT, 200)[:, BOB], np.tile(6 * TIME[:100], 2), atol=1e-12)


def test_the_public_records(shared_data):
    path = shared_data / "disturbances" / "elcentro_1940.csv"
    g = np.loadtxt(path, delimiter=",", skiprows=1)[:1000, 1]
    quake = load_scenario("quake", csv=path).sample(PLANT, 2000)[::2, CART]
    assert np.std(quake - 9.81 * g) == pytest.approx(0.1, rel=0.1)
    path = shared_data / "disturbances" / "pacwave_buoy_FLT.csv"
    heave = np.loadtxt(path, delimiter=",", skiprows=1, usecols=4)
    waves = load_scenario("waves", csv=path).sample(PLANT, 12_000)[::40, BOB]
    assert_allclose(waves, 0.1 * heave[:300] / heave.std(), atol=1e-6)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "must hold `key: value` pairs"),
        ("forces: [", "line 1: "),
        ("force: []", "force: unknown key"),
        ("forces: [{kind: wind}]", r"forces\[0\].kind: 'wind' is not one of tones"),
        ("forces: [{kind: noise, at: cart}]", "deviation: is missing"),
        ("forces: [{kind: noise, at: cart, deviation: .nan}]", "deviation: expected a finite"),
        ("forces: [{kind: noise, at: pole, deviation: 1}]", "no 'pole', but cart, bob"),
        ("forces: [{kind: steps, at: cart, levels: []}]", "levels: expected a finite number"),
        ("forces: [{kind: steps, at: cart, levels: 1, every: 0}]", "every: must be above zero"),
        ("forces: [{kind: record, at: cart}]", "pass one with --csv"),
        ("hardware: {delay: -1}", "hardware.delay: must not be negative"),
        ("seed: 1.5", "seed: must be a whole number"),
    ],
)
def test_a_bad_file_is_refused_in_one_line(scenario_of, text, message):
    with pytest.raises(ScreamError, match=message) as refusal:
        scenario_of(text).sample(PLANT, 1)
    assert "\n" not in str(refusal.value)


def test_an_unknown_name_lists_the_shipped_ones():
    with pytest.raises(ScreamError, match="tone-bob, tone-cart"):
        load_scenario("tone")
