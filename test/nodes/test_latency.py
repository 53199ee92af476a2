import math

import pytest

from scream_ros.simulation.share import find_file


@pytest.mark.parametrize("config", [find_file("pendulum", "config"), None], ids=["ours", "empty"])
def test_the_probe_times_real_answers(ros, config):
    from scream_ros.nodes.timing.probe import ShakenPendulum, probe

    with probe(config, ShakenPendulum(0.01), "timed") as node:
        assert all(0 < node.round_trip(patience=60) < math.inf for _ in range(50))


def test_the_probe_times_trim(ros):
    from scream_ros.bench.latency import write_arm
    from scream_ros.nodes.timing.probe import MovingArm, probe

    with probe(write_arm(ros.folder), MovingArm(0.01), "timed") as node:
        assert all(0 < node.round_trip(patience=60) < math.inf for _ in range(50))


@pytest.mark.parametrize(("stall", "held"), [(0.0, True), (0.0085, True), (0.0125, False)])
def test_a_stall_misses_every_deadline_that_it_spans(monkeypatch, stall, held):
    latency = pytest.importorskip("scream_ros.bench.latency")

    class Clock:
        now, trips = 0.0, 0

        def perf_counter(self):
            return self.now

        def sleep(self, seconds):
            self.now += seconds

        def round_trip(self):
            self.trips += 1
            seconds = 2e-4 + stall * (self.trips == 5000)
            self.now += seconds
            return seconds

    clock = Clock()
    monkeypatch.setattr(latency, "time", clock)
    assert latency.holds(clock.round_trip, rate=1000, seconds=10) is held
