import io
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scream_ros.errors import ScreamError
from scream_ros.sharing import Actuator, Allocator
from scream_ros.sharing.actuators import divide


def three_motors(limits=(20, 15, 10)):
    motors = [
        Actuator(name, limit, wear_rate=rate)
        for name, limit, rate in zip("abc", limits, (1, 2, 4), strict=True)
    ]
    return Allocator([motors], dt=0.01)


def drive(allocator, commands):
    efforts = []
    for command in commands:
        efforts.append(allocator.allocate([command]))
        allocator.record(efforts[-1])
    return np.array(efforts)


@settings(max_examples=300, deadline=None, derandomize=True)
@given(
    st.lists(st.tuples(st.floats(0, 1), st.floats(0, 50)), min_size=1, max_size=6),
    st.floats(-0.999, 0.999),
)
def test_efforts_sum_exactly_and_keep_their_limits(motors, part):
    shares, limits = np.array(motors).T
    limits += 0.01
    command = float(part * limits.sum())
    efforts = divide(command, shares.tolist(), [Actuator("m", limit) for limit in limits])
    assert sum(map(Fraction, efforts)) == command == sum(efforts) == sum(reversed(efforts))
    assert (np.abs(efforts) <= limits).all()
    assert (np.sign(efforts) * np.sign(command) >= 0).all()


@pytest.mark.parametrize(
    ("command", "shares", "expected"),
    [
        (10, [0.6, 0.3, 0.1], [6, 3, 1]),
        (18, [0.6, 0.3, 0.1], [10, 6, 2]),
        (-25, [0.6, 0.3, 0.1], [-10, -10, -5]),
        (14, [1, 0, 0], [10, 2, 2]),
        (30, [0.6, 0.3, 0.1], [10, 10, 10]),
        (99, [0.6, 0.3, 0.1], [10, 10, 10]),
        (0, [0.6, 0.3, 0.1], [0, 0, 0]),
    ],
)
def test_overflow_goes_to_the_others_by_their_shares(command, shares, expected):
    assert divide(command, shares, [Actuator("m", 10)] * 3) == pytest.approx(expected)


def test_one_way_thrusters_and_several_inputs():
    thrusters = [Actuator("fore", 5, u_min=0), Actuator("aft", 0, u_min=-3)]
    allocator = Allocator([thrusters, [Actuator("rudder")]], dt=0.1)
    assert allocator.allocate([4, 7]).tolist() == [4, 0, 7]
    assert allocator.allocate([-2, -7]).tolist() == [0, -2, -7]
    assert allocator.combine([1, -2, 7]).tolist() == [-1, 7]
    assert (allocator.u_min.tolist(), allocator.u_max.tolist()) == ([-3, -np.inf], [5, np.inf])


def test_wear_is_rate_times_effort_and_evens_out_despite_saturation():
    allocator = three_motors(limits=(6, 15, 10))
    commands = 12 * np.sin(np.arange(3000) / 20)
    efforts = drive(allocator, commands)
    best = 0.01 * np.abs(commands).sum() / (1 + 1 / 2 + 1 / 4)
    assert np.abs(efforts[:, 0]).max() == pytest.approx(6)
    assert allocator.wear == pytest.approx(0.01 * np.abs(efforts).sum(axis=0) * [1, 2, 4])
    assert allocator.best_fixed_wear() == pytest.approx([best])
    assert allocator.wear.max() < 1.02 * best


def test_rates_that_change_are_followed():
    allocator = three_motors()
    commands = 5 * np.sin(np.arange(1500) / 20)
    drive(allocator, commands)
    allocator.set_rates([4, 2, 1])
    efforts = drive(allocator, commands)
    assert allocator.wear.max() < allocator.best_fixed_wear()[0]
    assert np.abs(efforts[-300:]).sum(axis=0).argmax() == 2


def test_the_split_stays_calm_when_work_follows_a_long_rest():
    allocator = three_motors()
    drive(allocator, np.full(2000, 1e-6))
    efforts = drive(allocator, np.full(500, 7.0))
    assert efforts == pytest.approx(np.tile([4, 2, 1], (500, 1)), abs=0.01)


def test_a_saved_state_continues_bit_for_bit():
    first, second, file = three_motors(), three_motors(), io.BytesIO()
    commands = np.random.default_rng(0).normal(0, 20, 300)
    drive(first, commands)
    np.savez(file, **first.snapshot())
    second.restore(np.load(io.BytesIO(file.getvalue())))
    assert (drive(first, commands) == drive(second, commands)).all()
    assert (first.wear == second.wear).all()


@pytest.mark.parametrize(
    ("key", "value"), [("0.names", ["a", "b", "d"]), ("0.totals", [1, 2, np.nan]), ("0.steps", [])]
)
def test_a_foreign_or_damaged_state_changes_nothing(key, value):
    saved, allocator = three_motors(), three_motors()
    drive(saved, [1, 2, 3])
    with pytest.raises(ScreamError, match=r"^saved wear"):
        allocator.restore({**saved.snapshot(), key: np.array(value)})
    assert not allocator.wear.any()


@pytest.mark.parametrize(
    "mistake",
    [
        lambda: Actuator("a", -1),
        lambda: Actuator("a", 5, u_min=1),
        lambda: Actuator("a", np.nan),
        lambda: Actuator("a", wear_rate=np.nan),
        lambda: Allocator([[Actuator("a")], []], 0.01),
        lambda: Allocator([[Actuator("a")], [Actuator("a")]], 0.01),
        lambda: Allocator([[Actuator("a")]], 0),
        lambda: three_motors().set_rates([1, -1, 1]),
        lambda: three_motors().set_rates([1, 1]),
        lambda: three_motors().allocate([np.nan]),
        lambda: three_motors().record([1, np.inf, 1]),
    ],
)
def test_mistakes_are_refused(mistake):
    with pytest.raises(ScreamError):
        mistake()
