"""Demos stay on this machine. Loopback sockets and made-up host ids play the other machines."""

import os
import select
import socket
import sys

import pytest

from scream_ros.errors import ScreamError
from scream_ros.simulation.domain import PRIVATE_DOMAINS, private_environment

PROFILE = """<profiles xmlns="http://www.eprosima.com">
<participant profile_name="mine" is_default_profile="true"><rtps>{}</rtps></participant>
</profiles>"""
PEER = """<builtin><initialPeersList><locator><udpv4>
<address>127.0.0.1</address><port>{}</port>
</udpv4></locator></initialPeersList></builtin>"""
ROBOT = """
import rclpy, sys
from std_msgs.msg import Empty
rclpy.init(args=[])
node = rclpy.create_node("robot")
node.create_publisher(Empty, sys.argv[1], 1)
print("ready")
rclpy.spin(node)
"""


@pytest.fixture
def fast_dds(ros):
    import rclpy

    if "fastrtps" not in rclpy.get_rmw_implementation_identifier():
        pytest.skip("needs Fast DDS")


def with_profile(path, content):
    path.write_text(PROFILE.format(content))
    return {f"{name}_DEFAULT_PROFILES_FILE": str(path) for name in ("FASTRTPS", "FASTDDS")}


def test_a_demo_takes_the_users_domain_or_a_private_one(monkeypatch):
    monkeypatch.delenv("RMW_IMPLEMENTATION", raising=False)
    monkeypatch.delenv("ROS_DOMAIN_ID", raising=False)
    assert int(private_environment()["ROS_DOMAIN_ID"]) in PRIVATE_DOMAINS
    monkeypatch.setenv("ROS_DOMAIN_ID", "7")
    assert private_environment()["ROS_DOMAIN_ID"] == "7"


@pytest.mark.parametrize("distribution", ["humble", "jazzy"])
def test_no_setting_that_names_another_machine_is_kept(monkeypatch, distribution):
    monkeypatch.setenv("ROS_DISTRO", distribution)
    monkeypatch.setenv("RMW_IMPLEMENTATION", "rmw_cyclonedds_cpp")
    monkeypatch.setenv("ROS_AUTOMATIC_DISCOVERY_RANGE", "SUBNET")
    for name in ("CYCLONEDDS_URI", "ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER", "ROS2_EASY_MODE"):
        monkeypatch.setenv(name, "users_own")
    environment = {**os.environ, **private_environment()}
    assert "users_own" not in environment.values()
    assert environment["ROS_AUTOMATIC_DISCOVERY_RANGE"] == "LOCALHOST"
    assert ("127.0.0.1" in environment["CYCLONEDDS_URI"]) == (distribution != "humble")
    assert distribution != "humble" or environment["ROS_LOCALHOST_ONLY"] == "1"


def test_zenoh_is_refused_with_the_way_out(monkeypatch):
    monkeypatch.setenv("RMW_IMPLEMENTATION", "rmw_zenoh_cpp")
    with pytest.raises(ScreamError, match="rmw_zenoh_cpp .* RMW_IMPLEMENTATION=rmw_fastrtps_cpp"):
        private_environment()


def test_a_demo_does_not_call_the_peers_of_the_users_profile(ros, fast_dds):
    with socket.socket(type=socket.SOCK_DGRAM) as peer:
        peer.bind(("127.0.0.1", 0))
        content = PEER.format(peer.getsockname()[1])
        for name in ("FASTRTPS", "FASTDDS"):  # as a file in the current folder, too
            mine = with_profile(ros.folder / f"DEFAULT_{name}_PROFILES.xml", content)
        mine |= {"SKIP_DEFAULT_XML_FILE": "0"}

        def called():
            return select.select([peer], [], [], 0)[0]

        words = ("demo", "lds", "--headless", "--lockstep", "--duration=0.1")
        demo = ros.run(sys.executable, "-m", "scream_ros", *words, env=mine)
        assert ros.finish(demo) == 0
        assert not called()
        ros.run(sys.executable, "-c", ROBOT, "topic", env=mine)
        ros.until(called, "an ordinary node to call that peer")


def test_a_robot_on_another_host_is_ignored_even_if_it_calls_first(ros, fast_dds):
    other_host = "<prefix>01.0f.de.ad.00.00.00.01.00.00.00.00</prefix>"
    far = with_profile(ros.folder / "far.xml", other_host)
    ros.logged(ros.run(sys.executable, "-c", ROBOT, "far", env=far), "ready")
    ros.run(sys.executable, "-c", ROBOT, "near")
    ros.until(lambda: ros.node.count_publishers("near"))
    ros.spin(1)
    assert not ros.node.count_publishers("far")
