"""What the ROS graph says about why nothing arrives, and about who else commands the robot."""

from __future__ import annotations

from typing import Any

from rclpy.qos import QoSCompatibility, qos_check_compatible

from scream_ros.config.channels import Channel

WATCHDOG = "watchdog"


def _name(endpoint: Any) -> str:
    if endpoint.node_name == "_NODE_NAME_UNKNOWN_":  # names are discovered after publishers
        return "another node"
    return f"{endpoint.node_namespace.rstrip('/')}/{endpoint.node_name}"


def publishers(node: Any, channel: Channel) -> list[Any]:
    return list(node.get_publishers_info_by_topic(node.resolve_topic_name(channel.topic)))


def rivals(node: Any, channel: Channel) -> list[str]:
    """Other nodes with a publisher of commands, watchdogs aside."""
    names = [_name(endpoint) for endpoint in publishers(node, channel)]
    here = node.get_namespace().rstrip("/")
    if (own := f"{here}/{node.get_name()}") in names:
        names.remove(own)
    return sorted(name for name in names if name != f"{here}/{WATCHDOG}")


def input_fault(node: Any, channel: Channel, may_be_gone: bool = False) -> str | None:
    """Why a topic cannot reach us. Our best-effort subscription accepts every QoS."""
    topic, found = node.resolve_topic_name(channel.topic), publishers(node, channel)
    if not (found or may_be_gone):
        alike = [
            name
            for name, types in node.get_topic_names_and_types()
            if channel.type in types and node.count_publishers(name)
        ]
        hint = f"; {channel.type} is published on {', '.join(alike[:5])}" if alike else ""
        return f"nothing publishes {topic}{hint}"
    for kind in sorted({endpoint.topic_type for endpoint in found} - {channel.type}):
        return f"{topic} carries {kind}, but the robot file says {channel.type}"
    return None


def output_fault(node: Any, channel: Channel) -> str | None:
    """Why commands do not reach the robot."""
    topic = node.resolve_topic_name(channel.topic)
    here = node.get_namespace().rstrip("/")
    own = f"{here}/{node.get_name()}"
    found = [
        endpoint
        for endpoint in node.get_subscriptions_info_by_topic(topic)
        if _name(endpoint) not in (own, f"{here}/{WATCHDOG}")
    ]
    offers = [
        endpoint.qos_profile for endpoint in publishers(node, channel) if _name(endpoint) == own
    ]
    for endpoint in found:
        if endpoint.topic_type != channel.type:
            return f"{_name(endpoint)} wants {endpoint.topic_type} on {topic}, not {channel.type}"
        for offer in offers[:1]:  # as the graph has it, with the defaults filled in
            verdict, reason = qos_check_compatible(offer, endpoint.qos_profile)
            if verdict == QoSCompatibility.ERROR:
                reason = reason.replace("ERROR:", "").strip(" ;")
                return f"{_name(endpoint)} wants another QoS on {topic}: {reason}"
    return None if found else f"nothing subscribes to {topic}"
