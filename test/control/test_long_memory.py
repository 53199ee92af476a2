"""The forecaster of whatever repeats, on signals whose future is known."""

import numpy as np
import pytest

from scream_ros.compensation.memory import LongMemory
from scream_ros.errors import ScreamError

DT, AHEAD, BLOCK = 0.02, 25, 4


def bump(t, period):
    return np.exp(-(((t % period - 0.5) / 0.08) ** 2))


def sawtooth(t, period):
    return sum(np.sin(2 * np.pi * k * t / period) / k for k in range(1, 12))


def follow(memory, signal, block=BLOCK):
    """Return each step's forecast, made as long before as the memory can."""
    signal = signal.reshape(len(signal), -1)
    told = np.zeros((len(signal) + memory.ahead, signal.shape[1]))
    for end in range(block, len(signal) + 1, block):
        memory.push(signal[end - block : end])
        memory.learn()
        told[end + memory.ahead - block : end + memory.ahead] = memory.forecast()[-block:]
    return told[: len(signal)].squeeze()


def left(told, signal, part):
    return np.sum((told - signal)[part] ** 2) / np.sum(signal[part] ** 2)


@pytest.mark.parametrize(
    "wave",
    [
        lambda t: np.sin(2.7 * t) + np.sin(6.1 * t) + np.sin(10.7 * t),
        lambda t: bump(t, 9.713),
        lambda t: 3 + sawtooth(t, 0.317),
        lambda t: sawtooth(t, 3.071) + 3 * bump(t, 4.733),
        lambda t: sawtooth(t + 0.01 / 60 * t**2, 2.713),
    ],
    ids=["tones", "rare blow", "short and offset", "two machines", "drift"],
)
def test_it_forecasts_what_repeats(wave):
    signal = wave(DT * np.arange(4000))
    noise = 1e-3 * np.random.default_rng(0).standard_normal(4000)
    memory = LongMemory(1, DT, AHEAD)
    assert left(follow(memory, signal + noise), signal, slice(3000, None)) < 0.01
    assert memory.skill > 0.98


def test_each_of_many_channels_may_have_its_own_period():
    t, signal = DT * np.arange(3000), np.zeros((3000, 32))
    signal[:, 5], signal[:, 30] = sawtooth(t, 1.37), 3 * bump(t, 3.11)
    assert left(follow(LongMemory(32, DT, AHEAD), signal), signal, slice(2000, None)) < 0.01


@pytest.mark.parametrize("dt", [0.001, 0.002, 0.0033])
def test_quick_steps_are_forecast_without_a_shift(dt):
    signal = np.sin(9 * dt * np.arange(round(12 / dt)))
    told = follow(LongMemory(1, dt, 100), signal, block=13)
    assert left(told, signal, slice(-1000, None)) < 0.1 * (9 * dt) ** 2  # a third of a step


@pytest.mark.parametrize("size", [0, 1e-30, 1, 1e30])
def test_noise_is_not_forecast(size):
    signal = size * np.random.default_rng(1).standard_normal(2000)
    told = follow(LongMemory(1, DT, AHEAD), signal)
    assert np.sum(told**2) <= 0.003 * np.sum(signal**2)


def test_it_drops_a_pattern_that_stops_and_knows_it_when_it_returns():
    t, memory = DT * np.arange(2000), LongMemory(1, DT, AHEAD)
    pattern = sawtooth(t, 3.071) + sawtooth(t, 1.913)
    noise = 0.01 * np.random.default_rng(2).standard_normal(4000)
    follow(memory, pattern)
    assert np.abs(follow(memory, noise)[300:]).max() < 0.05
    follow(memory, sawtooth(t, 0.83))
    follow(memory, noise)
    soon = slice(400, 600)
    novice = left(follow(LongMemory(1, DT, AHEAD), pattern[:600]), pattern[:600], soon)
    assert left(follow(memory, pattern[:600]), pattern[:600], soon) < min(0.01, novice / 3)


def test_what_was_learned_forecasts_after_one_cycle_with_no_search():
    signal, first = sawtooth(DT * np.arange(1500), 4.137), LongMemory(1, DT, AHEAD)
    follow(first, signal)
    second = LongMemory(1, DT, AHEAD)
    second.adopt(first.learned())
    assert not second.forecast().any()
    second.push(signal[:1100, None])
    assert np.allclose(second.forecast()[:, 0], signal[1100 : 1100 + AHEAD], atol=0.02)
    second.adopt({})  # as from a release that had no long memory
    with pytest.raises(ScreamError, match="repeat_weights"):
        second.adopt(first.learned() | {"repeat_weights": np.zeros(3)})


def test_a_short_gap_keeps_the_phase_and_an_unknown_one_leaves_no_history():
    signal, memory = sawtooth(DT * np.arange(1600), 2.317), LongMemory(1, DT, AHEAD)
    follow(memory, signal[:1500])
    memory.gap(7)
    assert np.allclose(memory.forecast()[:, 0], signal[1507 : 1507 + AHEAD], atol=0.02)
    memory.gap(None)
    assert memory.silent and not memory.forecast().any()


@pytest.mark.parametrize("steps", range(600, 660, 12))
def test_a_snapshot_continues_bit_for_bit(steps):
    signal = sawtooth(0.004 * np.arange(2000), 0.713)[:, None] * [1, 2, -1]
    first, second = LongMemory(3, 0.004, AHEAD), LongMemory(3, 0.004, AHEAD)
    follow(first, signal[:steps], block=3)
    second.restore(first.snapshot())
    told = follow(first, signal[steps:])
    assert told.any() and np.array_equal(told, follow(second, signal[steps:]))
