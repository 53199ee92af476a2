"""What the ROS graph says about why nothing arrives, and about who else commands the robot."""

from __future__ import annotations

from typing import Any

from rclpy.qos import DurabilityPolicy

from scream_ros.config.channels import Channel

WATCHDOG = "watchdog"


def _name(endpoint: Any) -> str:
    return f"{endpoint.node_namespace.rstrip('/')}/{endpoint.node_name}"


def publishers(node: Any, channel: Channel) -> list[Any]:
    return list(node.get_publishers_info_by_topic(node.resolve_topic_name(channel.topic)))


def rivals(node: Any, channel: Channel) -> list[str]:
    """Other nodes with a publisher of commands, our own watchdog aside."""
    names = [_name(endpoint) for endpoint in publishers(node, channel)]
    for ours in (node.get_name(), WATCHDOG):
        if (name := f"{node.get_namespace().rstrip('/')}/{ours}") in names:
            names.remove(name)
    return sorted(names)


def input_fault(node: Any, channel: Channel) -> str | None:
    """Why a topic cannot reach us. Our best-effort subscription accepts every QoS."""
    topic, found = node.resolve_topic_name(channel.topic), publishers(node, channel)
    if not found:
        alike = [
            name
            for name, types in node.get_topic_names_and_types()
            if channel.type in types and node.count_publishers(name)
        ]
        hint = f"; {channel.type} is published on {', '.join(alike[:5])}" if alike else ""
        return f"nothing publishes {topic}{hint}"
    if all(endpoint.topic_type != channel.type for endpoint in found):
        return f"{topic} carries {found[0].topic_type}, but the robot file says {channel.type}"
    return None


def output_fault(node: Any, channel: Channel) -> str | None:
    """Why commands do not reach the robot."""
    topic = node.resolve_topic_name(channel.topic)
    here = node.get_namespace().rstrip("/")
    found = [
        endpoint
        for endpoint in node.get_subscriptions_info_by_topic(topic)
        if _name(endpoint) not in (f"{here}/{node.get_name()}", f"{here}/{WATCHDOG}")
    ]
    for endpoint in found:
        if endpoint.topic_type != channel.type:
            return f"{_name(endpoint)} wants {endpoint.topic_type} on {topic}, not {channel.type}"
        if endpoint.qos_profile.durability == DurabilityPolicy.TRANSIENT_LOCAL:
            return f"{_name(endpoint)} wants transient-local QoS on {topic}; commands are volatile"
    return None if found else f"nothing subscribes to {topic}"
