import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.integrate import solve_ivp

from scream_ros.control.algorithms import make_controller
from scream_ros.errors import ScreamError
from scream_ros.models.system import LinearSystem
from scream_ros.simulation.file import load_scenario
from scream_ros.simulation.loop import simulate
from scream_ros.simulation.plants import CartPole, LinearPlant
from scream_ros.simulation.rig import Hardware, Rig

Q, R = np.diag([100.0, 100, 1, 1]), np.array([[0.01]])
ODD = CartPole(cart_mass=1.3, bob_mass=0.15, length=0.4)


def lagrange(cartpole, x, on_cart, on_bob):
    M, m, length = cartpole.cart_mass, cartpole.bob_mass, cartpole.length
    sin, cos = np.sin(x[1]), np.cos(x[1])
    inertia = [[M + m, m * length * cos], [m * length * cos, m * length**2]]
    forces = [
        on_cart + on_bob + m * length * sin * x[3] ** 2,
        length * (on_bob * cos + m * cartpole.gravity * sin),
    ]
    return np.concatenate([x[2:], np.linalg.solve(inertia, forces)])


@pytest.fixture
def bullet():
    pytest.importorskip("pybullet")
    from scream_ros.simulation.bullet import BulletCartPole

    plant = BulletCartPole(ODD)
    yield plant
    plant.close()


def mass_rig(**hardware):
    system = LinearSystem.from_continuous([[0, 1], [0, 0]], [[0], [1]], 0.01)
    return Rig(LinearPlant(system, {"push": system.B[:, 0]}), Hardware(**hardware))


def push(rig, commands):
    efforts = []
    for command in commands:
        rig.advance(np.array([command], dtype=float), np.zeros(1))
        efforts.append(rig.effort[0])
    return efforts


def test_linear_cartpole_is_the_derivative_of_lagranges_equations():
    slopes = [lagrange(ODD, z[:4], z[4], z[5]) / 1e-7 for z in 1e-7 * np.eye(6)]
    assert_allclose(np.hstack(ODD.continuous()), np.transpose(slopes), atol=1e-6)


def test_pybullet_follows_lagranges_equations_far_from_upright(bullet):
    start = [0.1, 0.8, -0.3, 1.0]
    bullet.reset(start)
    for _ in range(30):
        bullet.advance(np.array([2.0]), np.array([-0.5, 0.3]))
    exact = solve_ivp(lambda t, x: lagrange(ODD, x, 1.5, 0.3), (0, 0.3), start, rtol=1e-10)
    assert_allclose(bullet.x, exact.y[:, -1], atol=5e-3)


def test_the_disturbance_recovered_from_an_undisturbed_pybullet_is_near_zero(bullet):
    bullet.reset([0, 0.02, 0, 0])
    system = bullet.system
    run = simulate(Rig(bullet), make_controller("lqr", system, Q=Q, R=R), np.zeros((300, 2)))
    pushed = run.u[:-1] @ system.B.T
    recovered = run.x[1:] - run.x[:-1] @ system.A.T - pushed
    assert np.all(abs(recovered).max(axis=0) < 1e-3 * abs(pushed).max(axis=0))


def test_pybullet_and_the_linear_plant_agree_under_small_forces(bullet):
    costs = []
    for plant in (bullet, ODD.linear()):
        forces = 0.1 * load_scenario("tone-bob").sample(plant, 500)
        run = simulate(Rig(plant), make_controller("lqr", plant.system, Q=Q, R=R), forces)
        costs.append(run.cost(Q, R).sum())
    assert costs[0] == pytest.approx(costs[1], rel=0.01)


def test_default_channels_push_inputs_and_states():
    plant = LinearPlant(LinearSystem(0.5 * np.eye(2), [[1.0], [2.0]], 0.1))
    assert plant.channels == ("input0", "state0", "state1")
    plant.advance(np.array([1.0]), np.array([2.0, 0.0, 10.0]))
    assert_allclose(plant.x, [3, 7])


@pytest.mark.parametrize(
    ("delay", "efforts"),
    [(0, [1, 0, 0, 0]), (0.03, [0, 0, 0, 1]), (0.0125, [0, 0.75, 0.25, 0])],
)
def test_delay(delay, efforts):
    assert push(mass_rig(delay=delay), [1, 0, 0, 0]) == pytest.approx(efforts)


def test_saturation():
    assert push(mass_rig(u_max=2), [5, -5, 1]) == [2, -2, 1]


def test_friction_sticks_then_slips_then_stops_the_mass():
    rig = mass_rig(friction=1.0)
    push(rig, [0.9] * 50)
    assert_allclose(rig.plant.x, 0, atol=1e-15)
    push(rig, [3.0] * 100)
    assert_allclose(rig.plant.x, [1, 2])
    push(rig, [0.0] * 300)
    assert_allclose(rig.plant.x, [3, 0], atol=1e-9)


def test_sensors():
    noisy = mass_rig(noise=[0.1, 2])
    assert_allclose(np.std([noisy.measure() for _ in range(5000)], axis=0), [0.1, 2], rtol=0.05)
    encoder = mass_rig(quantum=[0.25, 0], positions_only=True)
    encoder.plant.reset([0.4, 1.0])
    assert_array_equal(encoder.measure(), [0.5, np.nan])


def test_a_jittered_reading_is_the_state_of_that_moment():
    rig = mass_rig(jitter=0.004)
    rig.plant.reset([0, 1])
    push(rig, [0, 0])
    assert rig.measure()[0] == pytest.approx(0.02 - rig.age)
    assert 0 < rig.age < 0.004


def test_a_run_ends_where_the_plant_falls():
    plant = CartPole().linear()
    plant.reset([0, 0.2, 0, 0])
    controller = make_controller("lqr", plant.system, Q=Q, R=R)
    run = simulate(Rig(plant, Hardware(u_max=0.1)), controller, np.zeros((500, 2)), [9, 1, 99, 99])
    assert run.fell
    assert 0.9 < run.x[-1, 1] <= 1


def test_a_list_of_the_wrong_length_is_refused():
    with pytest.raises(ScreamError, match="noise: needs one number or 2, not 3"):
        mass_rig(noise=[1, 2, 3])
