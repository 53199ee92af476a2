"""The cost and speed benchmarks, run short, as a user runs them."""

import json

import numpy as np
import pytest

from scream_ros.bench import plants
from scream_ros.cli.main import main
from scream_ros.simulation.share import find_file

pytest.importorskip("matplotlib")
pytest.importorskip("tqdm")


def bench(name, out, *more):
    return main(["bench", name, "--out", str(out), "--quick", "--seeds=1", "--jobs=1", *more])


def results(out):
    rows = json.loads((out / "results.json").read_text())
    assert all(set(row) == {"scenario", "algorithm", "mean", "std"} for row in rows)
    assert list(out.glob("*.png"))
    return {(row["scenario"], row["algorithm"]): row["mean"] for row in rows}


def test_nothing_beats_the_clairvoyant_and_missing_records_are_named(tmp_path, capsys):
    assert bench("disturbances", tmp_path, "--data", str(tmp_path)) == 0
    found = results(tmp_path)
    assert found["sweep", "Clairvoyant"] < found["sweep", "Scream.Control"] < found["sweep", "LQR"]
    assert found["blows", "Clairvoyant"] < found["blows", "Repetitive control"] < 0.9
    assert found["gust, over the causal optimum", "Scream.Control"] > 1
    assert found["setpoint wanders: RMS error", "Scream.Control, preview"] < 0.2
    assert "quake: left out" in capsys.readouterr().err


def test_a_users_robot(tmp_path):
    assert bench("disturbances", tmp_path, "--config", str(find_file("lds", "config"))) == 0
    assert results(tmp_path)["tone-input", "Scream.Control"] < 1


@pytest.mark.parametrize(
    ("name", "row"),
    [
        ("generality", ("vessel, 20 Hz: tones", "Scream.Control")),
        ("ablation", ("tone-bob", "Scream.Control")),
        ("robustness", ("flawed: all", "median")),
    ],
)
def test_other_benchmarks_show_a_saving(tmp_path, name, row):
    assert bench(name, tmp_path, "--data", str(tmp_path)) == 0
    assert 0 < results(tmp_path)[row] < 1


def test_earlier_results_are_kept(tmp_path, capsys):
    (tmp_path / "results.json").write_text("mine")
    assert bench("speed", tmp_path) == 1
    assert (tmp_path / "results.json").read_text() == "mine"
    assert capsys.readouterr().err.count("\n") == 1


def test_the_arm_of_one_link_is_a_pendulum():
    system = plants.arm(1, dt=1e-6).plant.system
    np.testing.assert_allclose((system.A - np.eye(2))[1, 0] / 1e-6, 9.81 / 0.5, rtol=1e-4)
    np.testing.assert_allclose(system.B[1, 0] / 1e-6, 1 / 0.5**2, rtol=1e-4)
