"""Keep a simulation's messages away from real robots."""

import os
import random
import socket
from contextlib import suppress
from importlib.metadata import distributions
from pathlib import Path

from scream_ros.errors import ScreamError

PRIVATE_DOMAINS = range(215, 232)  # valid on Linux, and far from the low numbers that robots use
MIDDLEWARES = ("rmw_fastrtps_cpp", "rmw_fastrtps_dynamic_cpp", "rmw_cyclonedds_cpp")
FAST_DDS_PROFILE = str(Path(__file__).with_name("fastdds.xml"))
CYCLONE_ON_LOOPBACK = (
    '<CycloneDDS><Domain><General><Interfaces><NetworkInterface address="127.0.0.1"/>'
    "</Interfaces></General></Domain></CycloneDDS>"
)
# The first four name other machines. The last would look for QoS in the user's own profile.
CLEARED = (
    "ROS_STATIC_PEERS",
    "ROS_DISCOVERY_SERVER",
    "ROS2_EASY_MODE",
    "FASTDDS_ENVIRONMENT_FILE",
    "RMW_FASTRTPS_USE_QOS_FROM_XML",
)


def private_environment() -> dict[str, str]:
    """Return variables that keep all messages on this machine, in the user's domain or a new one.

    ROS's discovery range is not enough. Both middlewares add the peers of a user's configuration
    to it, and both answer another machine that lists this one as a peer. So each gets a
    configuration of ours in place of the user's.
    """
    require_confinable(os.environ.get("RMW_IMPLEMENTATION") or MIDDLEWARES[0])
    environment = {
        "ROS_DOMAIN_ID": os.environ.get("ROS_DOMAIN_ID") or str(_unused_domain()),
        "ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST",
        "CYCLONEDDS_URI": CYCLONE_ON_LOOPBACK,
        "FASTRTPS_DEFAULT_PROFILES_FILE": "" if _has_fast_dds_3() else FAST_DDS_PROFILE,
        "FASTDDS_DEFAULT_PROFILES_FILE": FAST_DDS_PROFILE,
        "SKIP_DEFAULT_XML_FILE": "1",  # a profile in the current folder
        **{name: "" for name in CLEARED if name in os.environ},
    }
    if os.environ.get("ROS_DISTRO") == "humble":
        # Humble has no discovery range. Its switch selects the loopback interface itself, and
        # Cyclone DDS refuses an interface that is selected twice.
        environment |= {"ROS_LOCALHOST_ONLY": "1", "CYCLONEDDS_URI": ""}
    return environment


def require_confinable(middleware: str) -> None:
    """Refuse any other middleware. Zenoh, for one, reaches whatever its router is linked to."""
    if middleware not in MIDDLEWARES:
        raise ScreamError(
            f"under {middleware} a simulation's commands could reach a robot on another machine: "
            f"start it with RMW_IMPLEMENTATION={MIDDLEWARES[0]}"
        )


def _has_fast_dds_3() -> bool:
    """It came with Kilted's rclpy 9, and warns about the older name of its variable."""
    return any(int(found.version.split(".")[0]) >= 9 for found in distributions(name="rclpy"))


def _unused_domain() -> int:
    """Find a domain whose first node's discovery port, by the DDS standard's formula, is free."""
    for domain in random.sample(PRIVATE_DOMAINS, len(PRIVATE_DOMAINS)):
        with suppress(OSError), socket.socket(type=socket.SOCK_DGRAM) as port:
            port.bind(("127.0.0.1", 7410 + 250 * domain))
            return domain
    raise ScreamError("every private domain is in use: set ROS_DOMAIN_ID")
