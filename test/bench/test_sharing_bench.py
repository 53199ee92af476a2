import numpy as np
import pytest

pytest.importorskip("matplotlib")
pytest.importorskip("tqdm")

from scream_ros.bench import sharing
from scream_ros.bench.runner import Options


def test_a_quick_run_ranks_phases_above_the_even_split(tmp_path):
    results = sharing.run(tmp_path, Options(seeds=1, jobs=1, quick=True))
    means = {(result.scenario, result.algorithm): result.mean for result in results}
    for norm in ("makespan", "L2"):
        scenario = f"{norm}, unequal, T = 400"
        assert means[scenario, "phases"] < 0.2 * means[scenario, "even split"]
    assert (tmp_path / "sharing.png").stat().st_size > 0


def test_the_sources_are_what_their_names_say():
    loads = {
        source: sharing.draw_loads(source, 20_000, np.random.default_rng(0))
        for source in sharing.MEANS
    }
    for source, drawn in loads.items():
        assert drawn[:10_000].mean(axis=0) == pytest.approx(sharing.MEANS[source], abs=0.02)
    assert (loads["two machines"].sum(axis=1) == 1).all()
    assert (np.abs(np.corrcoef(loads["correlated"].T)) > 0.4).all()
    assert loads["changing"][10_000:].mean(axis=0) == pytest.approx([0.8, 0.5, 0.2], abs=0.02)
