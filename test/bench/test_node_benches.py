"""The benchmarks of the node's observer, and of a long run."""

import json

import pytest

pytest.importorskip("tqdm")

from scream_ros.bench import observer
from scream_ros.bench.runner import Options


def test_at_a_high_rate_the_observer_beats_differences(tmp_path, monkeypatch):
    monkeypatch.setattr(observer, "CASES", [("tone-bob", 1000)])
    results = observer.run(tmp_path, Options(seeds=1, jobs=1, quick=True))
    lqr = {r.algorithm: r.mean for r in results if r.scenario.endswith("lqr")}
    assert lqr["exact sensors"] == 1
    assert lqr["observer"] < 1.1 and lqr["differences"] > 1.3


def test_a_soak_reports_each_block(ros):
    assert ros.finish(ros.start("bench", "soak", "--quick", "--out=soak")) == 0
    results = json.loads((ros.folder / "soak" / "results.json").read_text())
    memory = {r["scenario"]: r["mean"] for r in results if r["algorithm"] == "memory (MB)"}
    assert list(memory) == ["until 2 s", "until 4 s"] and 10 < memory["until 4 s"] < 1000
