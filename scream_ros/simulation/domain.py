"""Keep a simulation's messages away from real robots."""

import os
import random
import socket
from contextlib import suppress

from scream_ros.errors import ScreamError

PRIVATE_DOMAINS = range(215, 232)  # valid on Linux, and far from the low numbers that robots use


def private_environment() -> dict[str, str]:
    """Return variables that keep discovery on this machine, in the user's domain or a new one."""
    environment = {
        "ROS_DOMAIN_ID": os.environ.get("ROS_DOMAIN_ID") or str(_unused_domain()),
        "ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST",
    }
    if os.environ.get("ROS_DISTRO") == "humble":  # later releases warn about this one
        environment["ROS_LOCALHOST_ONLY"] = "1"
    for name in ("ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER"):  # these reach other machines anyway
        if name in os.environ:
            environment[name] = ""
    return environment


def _unused_domain() -> int:
    """Find a domain whose first node's discovery port, by the DDS standard's formula, is free."""
    for domain in random.sample(PRIVATE_DOMAINS, len(PRIVATE_DOMAINS)):
        with suppress(OSError), socket.socket(type=socket.SOCK_DGRAM) as port:
            port.bind(("127.0.0.1", 7410 + 250 * domain))
            return domain
    raise ScreamError("every private domain is in use: set ROS_DOMAIN_ID")
