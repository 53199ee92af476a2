"""What is amiss with a running controller, in words. None stands for a check that passed."""

from __future__ import annotations

from collections.abc import Iterator

from scream_ros.nodes import graph
from scream_ros.nodes.loop import Loop

Findings = Iterator[str | None]


def of_state(loop: Loop, silent: bool) -> Findings:
    robot = loop.robot
    if silent:
        yield _silence(loop)
    elif loop.sampler.pacer.period > 1.1 * robot.dt:
        yield f"states come more slowly than dt, {robot.dt:g} s, so the model does not fit them"
    for channel in filter(None, [robot.enable, robot.effort]):
        yield graph.input_fault(loop.node, channel)


def of_commands(loop: Loop) -> Findings:
    node, channel = loop.node, loop.robot.command
    if loop.driver.engaged:
        yield graph.output_fault(node, channel)
        if rivals := graph.rivals(node, channel):
            yield f"{', '.join(rivals)} can also publish commands"
    elif loop.incumbent and loop.incumbent.command is None:
        kinds = {endpoint.topic_type for endpoint in graph.publishers(node, channel)}
        others = "".join(f"; one publishes {kind}" for kind in sorted(kinds - {channel.type}))
        yield f"no other controller's {channel.type} has come on {channel.topic}{others}"


def of_learning(loop: Loop, margin: float) -> Findings:
    """`margin` is the delay margin in steps."""
    pilot, recording = loop.pilot, loop.driver.recording
    if pilot.explorer:
        yield pilot.explorer.message if pilot.explorer.phase == "rejected" else None
    elif pilot.controller and pilot.controller.status().delay - pilot.robot.delay > margin / 2:
        yield "the delay found takes over half of the margin: declare it as `delay`"
    yield loop.keeper.fault
    if recording and recording.recorder.fault:
        yield f"recording has stopped: {recording.recorder.fault}"


def _silence(loop: Loop) -> str:
    for index, source in enumerate(loop.robot.sources):
        if fault := graph.input_fault(loop.node, source):
            return fault
        wanted = {joint[0] for joint in map(source.joint, source.fields) if joint}
        if wanted and not loop.samples and index in loop.last_messages:
            seen = list(loop.last_messages[index].name)
            if wanted.isdisjoint(seen) and not loop.sampler.absent(loop.now()):
                return f"{source.topic} names the joints {seen[:20]}, not {sorted(wanted)}"
    if loop.sampler.bad:
        return "the state has missing or non-finite values"
    if absent := loop.sampler.absent(loop.now()):
        return f"no message gives {', '.join(absent)}"
    if loop.sampler.pacer.repeats:
        return "states arrive, but their time stands still"
    topics = {loop.node.resolve_topic_name(source.topic) for source in loop.robot.sources}
    return f"no state arrives on {', '.join(sorted(topics))}, though type and QoS fit"
