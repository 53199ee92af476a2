"""What is amiss with a running controller, in words. None stands for a check that passed."""

from __future__ import annotations

import math
import time
from collections.abc import Iterator

from scream_ros.nodes import graph
from scream_ros.nodes.wiring import Wiring
from scream_ros.runtime.modes import Mode

Findings = Iterator[str | None]


def of_inputs(wiring: Wiring, silent: bool, late: bool) -> Findings:
    """`silent` says that no sample came lately, and `late` that a stale one did."""
    robot, sampler = wiring.robot, wiring.sampler
    # A topic that need be published only once has done so, if it was heard.
    trim = wiring.runtime.trim  # its reference may also come as an action's goal
    referenced = bool(trim and not math.isnan(trim.reference.values[0]))
    faults = {
        name: graph.input_fault(
            wiring.node,
            topic.channel,
            may_be_gone=topic.rare
            and (topic.heard or (referenced and topic.sections == ["setpoint"])),
        )
        for name, topic in wiring.inputs.topics.items()
    }
    yield from faults.values()
    sources = (wiring.node.resolve_topic_name(source.topic) for source in robot.sources)
    if silent and not any(faults[name] for name in sources):
        yield _silence(wiring)
    elif not silent and sampler.pacer.period > 1.1 * robot.dt:
        yield f"states come more slowly than dt, {robot.dt:g} s, so the model does not fit them"
    if late:
        yield f"states were over {robot.safety.stale_after:g} s old, and were not used"
    if sampler.stamp_fault:
        yield f"{sampler.stamp_fault}, so the time of arrival is used"
    for name in sorted(wiring.ignored):
        yield f"ignoring {name} messages with missing or unusable values"
    yield wiring.reference_fault


def of_commands(wiring: Wiring, wants_watchdog: bool) -> Findings:
    node, channel, runtime = wiring.node, wiring.robot.command, wiring.runtime
    if runtime.mode.armed:
        yield graph.output_fault(node, channel)
        if runtime.others.names:
            yield f"{runtime.others.name} can also publish commands"
        if wants_watchdog and not runtime.guarded:
            yield "no watchdog is guarding this controller"
        if runtime.mode is Mode.WAITING and runtime.listened:
            yield runtime.reason if runtime.trim else runtime.hindrance
    elif runtime.gave_way:
        yield f"gave way to {runtime.others.name}, which was commanding the robot"
    elif runtime.mode is not Mode.INACTIVE and not runtime.others.traffic.heard > 0:
        kinds = {endpoint.topic_type for endpoint in graph.publishers(node, channel)}
        others = "".join(f"; one publishes {kind}" for kind in sorted(kinds - {channel.type}))
        yield f"no other controller's {channel.type} has come on {channel.topic}{others}"
    if wiring.robot_stop:
        yield wiring.robot_stop.fault


def of_learning(wiring: Wiring, margin: float) -> Findings:
    """`margin` is the delay margin in steps."""
    robot, _, law, _ = wiring.runtime.design
    if law.explorer:
        yield law.explorer.message if law.explorer.phase == "rejected" else None
    elif law.controller and law.controller.status().delay - robot.delay > margin / 2:
        yield "the delay found takes over half of the margin: declare it as `delay`"
    elif law.trim and wiring.runtime.mode is Mode.RUNNING:
        for name, reason in zip(robot.names, law.trim.status().reasons):
            yield f"{name} is {reason}" if reason.startswith("untrimmed") else None
    if wiring.recording and wiring.recording.recorder.fault:
        yield wiring.recording.recorder.fault


def _silence(wiring: Wiring) -> str:
    robot, sampler, clock = wiring.robot, wiring.sampler, wiring.clock()
    absent = sampler.absent(time.monotonic() if clock is None else clock)
    for index, source in enumerate(robot.sources):
        wanted = {joint[0] for joint in map(source.joint, source.fields) if joint}
        if wanted and not wiring.samples and index in wiring.last_messages:
            seen = list(wiring.last_messages[index].name)
            if wanted.isdisjoint(seen) and not absent:
                return f"{source.topic} names the joints {seen[:20]}, not {sorted(wanted)}"
    if sampler.bad and sampler.fault:
        return sampler.fault
    if absent:
        return f"no message gives {', '.join(absent)}"
    if sampler.pacer.repeats:
        return "states arrive, but their time stands still"
    topics = {wiring.node.resolve_topic_name(source.topic) for source in robot.sources}
    return f"no state arrives on {', '.join(sorted(topics))}, though type and QoS fit"
