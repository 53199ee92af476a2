"""`scream-ros model` against closed forms, and against PyBullet's dynamics."""

from pathlib import Path

import numpy as np
import pytest

from scream_ros.cli.main import main
from scream_ros.config.file import load_robot
from scream_ros.identification.urdf.mechanism import GRAVITY, dynamics
from scream_ros.identification.urdf.reader import read_urdf
from scream_ros.models.lqr import lqr
from scream_ros.models.system import LinearSystem
from scream_ros.simulation.share import find_file

CARTPOLE = find_file("cartpole", "sim", ".urdf").read_text()
PENDULUM = """<robot name="pendulum"><link name="base"/>
<link name="rod"><visual><geometry><mesh filename="package://absent/rod.stl"/></geometry></visual>
  <inertial><origin xyz="0 0 -0.5"/><mass value="2"/>
  <inertia ixx="0.1" iyy="0.1" izz="0.1"/></inertial></link>
<joint name="pivot" type="revolute"><parent link="base"/><child link="rod"/><axis xyz="0 2 0"/>
  <limit lower="-2" upper="2" effort="9" velocity="1"/><dynamics damping="0.3"/></joint></robot>"""


def extended(*elements):
    return PENDULUM.replace("</robot>", "".join(elements) + "</robot>")


def wheel(name, extra=""):
    return f"""<link name="{name}"><inertial><mass value="1"/><inertia iyy="0.05"/></inertial>
    </link><joint name="{name}" type="continuous"><parent link="base"/><child link="{name}"/>
    <axis xyz="0 1 0"/>{extra}</joint>"""


def control(low="", high="", **interfaces):
    bounds = f'<param name="min">{low}</param><param name="max"> {high} </param>'
    joints = (
        f'<joint name="{name}">'
        + "".join(
            f'<command_interface name="{k}">{bounds}</command_interface>' for k in kinds.split()
        )
        + "</joint>"
        for name, kinds in interfaces.items()
    )
    return f'<ros2_control name="hw" type="system">{"".join(joints)}</ros2_control>'


@pytest.fixture
def model(tmp_path):
    def run(text, *options):
        urdf, out = tmp_path / "robot.urdf", tmp_path / "robot.yaml"
        urdf.write_bytes(text if isinstance(text, bytes) else text.encode())
        out.unlink(missing_ok=True)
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


def test_a_joint_that_cannot_reach_zero_starts_in_the_middle(model):
    assert model(PENDULUM.replace('lower="-2"', 'lower="0.2"')).x0.tolist() == [1.1, 0]


def test_a_locked_joint_adds_its_mass(model):
    assert_matches(
        model(CARTPOLE, "--joints", "slider_to_cart").system, np.eye(2, k=1), [[0], [1 / 1.2]]
    )


def test_a_mimic_joint_is_geared_to_its_leader(model):
    first = wheel("first", '<mimic joint="pivot" multiplier="-2"/>')
    robot = model(extended(first, wheel("second", '<mimic joint="first" multiplier="3"/>')))
    inertia = 0.6 + 0.05 * 2**2 + 0.05 * 6**2
    assert_matches(robot.system, [[0, 1], [-9.81 / inertia, -0.3 / inertia]], [[0], [1 / inertia]])


@pytest.mark.parametrize(
    "text",
    [
        PENDULUM.replace("<robot", '<robot xmlns="https://example.org/urdf"'),
        PENDULUM.replace("<robot", '<robot xmlns:xacro="http://www.ros.org/wiki/xacro"'),
        '\n\n<?xml version="1.0"?>\n<!-- ---- <link> -- -->' + PENDULUM,
        extended('<gazebo><sensor:camera a="R&D <1"/><script><uri>a & b</uri></script></gazebo>'),
        extended('<gazebo><![CDATA[ <link name="stray"> ]]></gazebo><Link name="ignored"/>'),
        PENDULUM.replace('"pivot" type', '"pivot"type').replace("\n", "\r\n"),
        PENDULUM + "<trailing/>",
        extended("<!-- 90° -->").encode("latin-1"),
        PENDULUM.encode("utf-8-sig"),
        PENDULUM.encode("utf-16"),
    ],
    ids=range(10),
)
def test_a_file_that_ros_reads_gives_the_clean_files_result(model, text):
    assert model(text).document == model(PENDULUM).document


def test_an_origin_may_be_a_quaternion(model):
    def turned(how):
        return model(PENDULUM.replace("<axis", f"<origin {how}/><axis")).u0

    quaternion = f'quat_xyzw="0 {np.sin(0.25)} 0 {np.cos(0.25)}"'
    assert turned(quaternion) == pytest.approx(turned('rpy="0 0.5 0"'))
    assert turned(quaternion) == pytest.approx([9.81 * np.sin(0.5)])


@pytest.mark.parametrize(
    ("low", "high", "expected"), [("-4", "4", (-4, 4)), ("-2", "", (-2, 9)), ("-50", "50", (-9, 9))]
)
def test_the_tightest_effort_limit_counts(model, low, high, expected):
    robot = model(extended(control(low, high, pivot="effort")))
    assert (*robot.u_min, *robot.u_max) == expected


@pytest.mark.parametrize(
    "declared",
    [
        control(pivot="position"),
        control(pivot="effort velocity position"),
        """<transmission><joint name="pivot"><hardwareInterface>
        hardware_interface/PositionJointInterface</hardwareInterface></joint></transmission>""",
    ],
    ids=["alone", "among others", "ROS 1"],
)
def test_a_position_joint_gets_trim_within_its_travel_and_speed(model, capsys, declared):
    robot = model(extended(wheel("idler"), declared))
    assert robot.trim.joints == ("pivot",) and not robot.trim.speeds and robot.model is None
    assert (*robot.u_min, *robot.u_max, *robot.du_max) == (-2, 2, 1)
    assert robot.safety.repeats_last and robot.unfit_to_arm() is None
    said = " ".join(capsys.readouterr().out.split())
    assert "actuated: pivot, by position" in said and "left out: idler" in said
    assert "root: base, taken as fixed" in said
    assert model(extended(declared), "--interface", "effort").u_max.tolist() == [9]


def test_velocity_joints_get_trim_that_stops_at_zero(model):
    interfaces = control("-6", "6", pivot="position", left="velocity", right="velocity")
    robot = model(extended(wheel("left"), wheel("right"), interfaces))
    assert robot.sources[0].fields == ("left.velocity", "right.velocity")
    assert robot.safety.command.tolist() == [0, 0] and robot.u_max.tolist() == [6, 6]


def test_a_joint_under_a_servo_is_locked_in_a_model_of_the_others(model):
    interfaces = control(pivot="position", a="effort", b="effort")
    robot = model(extended(wheel("a"), wheel("b"), interfaces))
    assert robot.names[:2] == ("a.position", "b.position") and robot.inputs == 2


@pytest.mark.parametrize("hertz", [0.5, 3])
def test_every_mode_gets_the_bandwidth(model, hertz):
    arm = find_file("arm", "sim", ".urdf").read_text()
    robot = model(arm, f"--bandwidth={hertz}", "--gravity=0,0,0", "--pose=shoulder=0.6,elbow=1")
    closed = robot.system.A - robot.system.B @ lqr(robot.system, robot.Q, robot.R)[0]
    poles = np.log(np.linalg.eigvals(closed)) / robot.dt
    assert abs(poles) == pytest.approx(2 * np.pi * hertz, rel=0.01)
    assert -poles.real / abs(poles) == pytest.approx(0.75, rel=0.01)


def test_the_default_cost_asks_little_of_a_weak_motor_or_a_slow_loop(model):
    def stiffness(text, *options):
        robot = model(text, *options)
        return lqr(robot.system, robot.Q, robot.R)[0][0, 0]

    assert 0.5 * 2 < 0.02 * stiffness(PENDULUM.replace('"9"', '"2"')) <= 2
    assert stiffness(PENDULUM, "--dt=0.04") < stiffness(PENDULUM) / 10


def test_under_the_default_cost_an_iiwa_holds_2_kg_as_an_ordinary_pd_does(model):
    pybullet = pytest.importorskip("pybullet")
    import pybullet_data

    urdf = Path(pybullet_data.getDataPath(), "kuka_iiwa", "model.urdf")
    q = [0.3, 0.7, 0.2, -1.5, 0.3, 1.0, 0.0]
    pose = ",".join(f"lbr_iiwa_joint_{i}={angle}" for i, angle in enumerate(q, 1))
    robot = model(urdf.read_text(), "--pose", pose)
    client = {"physicsClientId": pybullet.connect(pybullet.DIRECT)}
    body = pybullet.loadURDF(str(urdf), useFixedBase=True, **client)
    zeros = [0.0] * 7
    J = np.array(pybullet.calculateJacobian(body, 6, [0, 0, 0.02], q, zeros, zeros, **client)[0])
    pybullet.disconnect(**client)
    A, B = robot.system.A, robot.system.B
    closed = A - B @ lqr(robot.system, robot.Q, robot.R)[0]
    rest = np.linalg.solve(np.eye(14) - closed, B @ J.T @ [0, 0, -2 * 9.81])
    print(f"the hand sags by {1e3 * np.linalg.norm(J @ rest[:7]):.1f} mm")
    assert np.linalg.norm(J @ rest[:7]) < 0.016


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
        (b"\x89PNG\0<a\x1b", [], "a binary file"),
        (extended(*(wheel(i, '<limit effort="1"/>') for i in range(33))), [], "34 actuated joints"),
        (PENDULUM[:-9], [], "not XML"),
        (PENDULUM.replace("</inertial>", ""), [], "closes <link>, but <inertial> of line 3"),
        (extended('<xacro:include filename="arm.xacro"/>'), [], "expand xacro"),
        (extended('<link name="rod"/>'), [], "two links are named 'rod'"),
        (extended('<link name="stray"/>'), [], "one tree"),
        (PENDULUM.replace("robot", "sdf"), [], "no <robot>"),
        (PENDULUM, ["--bandwidth", "11"], "at most a tenth of the rate"),
        (PENDULUM, ["--bandwidth", "0"], "above 0"),
        (extended(control(pivot="position")), ["--bandwidth", "2"], "--interface effort"),
        (extended(control("10", pivot="effort")), [], "leave no range"),
        (extended(control("${low}", pivot="effort")), [], "expand xacro"),
        (
            extended(wheel("a"), control(pivot="position", a="velocity")),
            ["--actuated", "pivot,a"],
            "'a' has no position interface",
        ),
        (
            extended(wheel("a"), wheel("b"), wheel("c"), control(pivot="effort", b="effort")),
            [],
            "brings back a, c; lock what does not matter with --joints pivot,b",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 60 else "",
)
def test_what_cannot_be_modelled_gets_one_line(model, capsys, text, options, cause):
    assert model(text, *options) is None
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line
