"""`scream-ros model` against closed forms, and against PyBullet's dynamics."""

import numpy as np
import pytest

from scream_ros.cli.main import main
from scream_ros.config.file import load_robot
from scream_ros.identification.mechanism import GRAVITY, dynamics
from scream_ros.identification.urdf import read_urdf
from scream_ros.models.system import LinearSystem
from scream_ros.simulation.share import find_file

CARTPOLE = find_file("cartpole", "sim", ".urdf").read_text()
PENDULUM = """<robot name="pendulum"><link name="base"/>
<link name="rod"><visual><geometry><mesh filename="package://absent/rod.stl"/></geometry></visual>
  <inertial><origin xyz="0 0 -0.5"/><mass value="2"/>
  <inertia ixx="0.1" iyy="0.1" izz="0.1"/></inertial></link>
<joint name="pivot" type="revolute"><parent link="base"/><child link="rod"/><axis xyz="0 2 0"/>
  <limit lower="-2" upper="2" effort="9" velocity="1"/><dynamics damping="0.3"/></joint></robot>"""


@pytest.fixture
def model(tmp_path):
    def run(text, *options):
        urdf, out = tmp_path / "robot.urdf", tmp_path / "robot.yaml"
        urdf.write_text(text)
        return None if main(["model", str(urdf), "--out", str(out), *options]) else load_robot(out)

    return run


def assert_matches(system, A, B):
    expected = LinearSystem.from_continuous(A, B, 0.01)
    identity = np.eye(len(A))
    assert system.A - identity == pytest.approx(expected.A - identity, rel=1e-6, abs=1e-12)
    assert pytest.approx(expected.B, rel=1e-6) == system.B


@pytest.mark.parametrize(("angle", "sign"), [("0", 1), ("3.14", -1)])
def test_the_cart_pole_matches_its_equations(model, angle, sign):
    robot = model(CARTPOLE, "--pose", f"cart_to_pole={angle}")
    A = np.eye(4, k=2)
    A[2:, 1] = -0.2 * 9.81, sign * 1.2 * 9.81 / 0.5
    assert_matches(robot.system, A, [[0], [0], [1], [-2 * sign]])
    assert robot.x0[1] == pytest.approx(np.pi * (sign < 0), abs=1e-6)
    assert (robot.u_max.tolist(), robot.wrap.tolist()) == ([40], [1])


def test_a_raised_pendulum_needs_a_holding_torque(model):
    robot = model(PENDULUM, "--pose", "pivot=0.7")
    assert robot.u0 == pytest.approx([9.81 * np.sin(0.7)])
    assert_matches(
        robot.system, [[0, 1], [-9.81 * np.cos(0.7) / 0.6, -0.3 / 0.6]], [[0], [1 / 0.6]]
    )


def test_a_locked_joint_adds_its_mass(model):
    assert_matches(
        model(CARTPOLE, "--joints", "slider_to_cart").system, np.eye(2, k=1), [[0], [1 / 1.2]]
    )


def test_a_mimic_joint_is_geared_to_its_leader(model):
    wheel = """<link name="wheel"><inertial><mass value="1"/><inertia iyy="0.05"/></inertial></link>
    <joint name="gear" type="continuous"><parent link="base"/><child link="wheel"/>
    <axis xyz="0 1 0"/><mimic joint="pivot" multiplier="-2"/></joint></robot>"""
    robot = model(PENDULUM.replace("</robot>", wheel))
    assert_matches(robot.system, [[0, 1], [-9.81 / 0.8, -0.3 / 0.8]], [[0], [1 / 0.8]])


@pytest.mark.parametrize("seed", range(3))
def test_a_random_tree_matches_pybullet(tmp_path, seed):
    pybullet = pytest.importorskip("pybullet")
    random = np.random.default_rng(seed)

    def three():
        return " ".join(map(str, random.uniform(-1, 1, 3)))

    parts = ['<link name="0"></link>']
    for i, kind in enumerate(["revolute", "prismatic", "fixed", "revolute", "revolute"], 1):
        axis = random.standard_normal(3)
        parts.append(
            f"""<link name="{i}"><inertial><origin xyz="{three()}" rpy="{three()}"/>
            <mass value="{i}"/><inertia ixx=".3" iyy=".4" izz=".5" ixy=".05" ixz="-.02" iyz=".1"/>
            </inertial></link><joint name="j{i}" type="{kind}"><parent link="{i - 1 - (i == 5)}"/>
            <child link="{i}"/><origin xyz="{three()}" rpy="{three()}"/>
            <axis xyz="{" ".join(map(str, axis / np.linalg.norm(axis)))}"/>
            <limit lower="-2" upper="2" effort="1" velocity="1"/></joint>"""
        )
    urdf = tmp_path / "tree.urdf"
    urdf.write_text(f'<robot name="tree">{"".join(parts)}</robot>')
    names, q = ["j1", "j2", "j4", "j5"], random.uniform(-1, 1, 4).tolist()
    M, _, load = dynamics(read_urdf(urdf), names, dict(zip(names, q)), GRAVITY)

    client = {"physicsClientId": pybullet.connect(pybullet.DIRECT)}
    pybullet.setGravity(*GRAVITY, **client)
    flags = pybullet.URDF_USE_INERTIA_FROM_FILE
    body = pybullet.loadURDF(str(urdf), useFixedBase=True, flags=flags, **client)
    mass = pybullet.calculateMassMatrix(body, q, **client)
    holding = pybullet.calculateInverseDynamics(body, q, [0.0] * 4, [0.0] * 4, **client)
    pybullet.disconnect(**client)
    assert pytest.approx(np.array(mass), abs=1e-4) == M
    assert load == pytest.approx(holding, abs=1e-4)


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        (CARTPOLE, ["--pose", "cart_to_pole=0.5"], "no equilibrium"),
        (CARTPOLE, ["--actuated", "cart_to_pole"], "cannot be stabilised"),
        (CARTPOLE, ["--actuated", "wheel"], "'wheel' is not one of slider_to_cart, cart_to_pole"),
        (PENDULUM, ["--pose", "pivot=1.5"], "whose limit is 9"),
        (PENDULUM, ["--pose", "pivot=45"], "outside that joint's limits"),
        (PENDULUM, ["--pose", "pivot=nan"], "not a number"),
        (PENDULUM.replace('"2"', '"${mass}"'), [], "expand xacro"),
        (PENDULUM.replace("revolute", "floating"), [], "of type 'floating'"),
        (PENDULUM.replace("inertial>", "other>"), [], "moves no mass"),
        (PENDULUM[:-9], [], "not XML"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 60 else "",
)
def test_what_cannot_be_modelled_gets_one_line(model, capsys, text, options, cause):
    assert model(text, *options) is None
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line
