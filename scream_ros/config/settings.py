"""Every setting of the robot file, declared once for its validation and its documentation."""

# One setting a row reads best, however long the sentence.
# ruff: noqa: E501
# fmt: off

from __future__ import annotations

from math import inf
from typing import NamedTuple

from scream_ros.config.values import (
    Kind,
    amounts,
    anything,
    flag,
    matrix,
    names,
    number,
    text,
    vector,
    weights,
)

VERSION = 1
MOST_DELAY = 50  # steps
YEAR = 3.2e7


class Setting(NamedTuple):
    key: str
    kind: Kind
    default: float | str | None  # a string describes a default that depends on other settings
    meaning: str


def _channel(section: str, topic: str, meaning: str, fields: str, kind: str = "`Float64MultiArray`") -> list[Setting]:
    return [
        Setting(f"{section}.topic", text, topic, meaning),
        Setting(f"{section}.type", text, kind, "The message type on that topic."),
        Setting(f"{section}.fields", anything, "`data`", fields),
    ]


SETTINGS = {setting.key: setting for setting in [
    Setting("version", number(1, inf), VERSION, "The version of this format."),
    Setting("dt", number(1e-4, 3600), "required", "The control period, in seconds."),
    Setting("delay", number(0, inf), 0.0, "Seconds from a state's measurement until the answering command acts. Raising it makes the controller predict further ahead."),
    Setting("state.joints", names, None, "Joints of a `JointState`. The state is all their positions, then all their velocities. In trim it is their positions alone."),
    *_channel("state", "`joint_states`", "Where the state arrives.", "One field path for each state; `null` for a state that no sensor measures.", "`JointState`"),
    Setting("state.sources", anything, None, "Several topics: a list, each entry with `topic`, `type`, and `joints` or `fields`. Their states are joined in order."),
    Setting("state.names", names, "the field paths", "A name for each state, for messages and plots."),
    Setting("state.wrap", names, "quaternion angles", "Joints or states that are angles: their distance from the operating point is taken within ±π."),
    Setting("state.frame", text, None, "The [frame](#frames) of an `Odometry`'s position and linear velocity: `world`, `body`, or `mixed` for both as they come."),
    Setting("state.noise", amounts("state", blank=inf), "none", "Each sensor's standard deviation (an encoder's step / √12); `null` to ignore a sensor. Raising it smooths that state, and slows the answer to disturbances."),
    *_channel("command", "`commands`", "Where the command goes.", "One field path for each actuator."),
    Setting("command.constants", anything, None, "Fixed fields of every command, as `path: value`, such as `header.frame_id: base_link`."),
    Setting("model.A", matrix("state", "state"), "required", "x' = A x + B u + w about the operating point, as rows."),
    Setting("model.B", matrix("state", "input"), "required", "One row for each state, one column for each input."),
    Setting("model.continuous", flag, False, "True if A and B give dx/dt. They are then sampled with a zero-order hold."),
    Setting("operating_point.state", vector("state"), "zero", "The state to hold, in the sensors' units."),
    Setting("operating_point.command", vector("input"), "zero", "The command that holds it, such as the torque against gravity."),
    Setting("cost.Q", weights("state", definite=False), "required", "The cost of each state's error, as a diagonal or as rows. Raising it holds that state tighter, with more effort."),
    Setting("cost.R", weights("input", definite=True), "required", "The cost of each input. Raising it gives gentler commands, and usually more margin for delay."),
    Setting("limits.u_max", vector("input"), "required by the node", "The largest command, holding command included."),
    Setting("limits.u_min", vector("input"), "−`u_max`", "The smallest command."),
    Setting("limits.du_max", vector("input", above=0, blank=inf), "none", "The fastest change of the command, per second. The safe command is not held to it."),
    Setting("controller.algorithm", text, "`scream`", "`scream`, `ader`, `ogd`, `lqr`, `integral`, `observer` or `paper`."),
    Setting("controller.K", matrix("input", "state"), "the LQR gain", "Your own stabilising gain, u = −K x."),
    Setting("controller.authority", number(0, 1), "the controller's", "How much the learned term may add, from 0 to 1. Raising it lets larger disturbances be cancelled; 0 is plain feedback."),
    Setting("controller.learned_state", text, None, "A file that keeps what was learned from run to run. Wear is kept beside it. Paths start at the robot file's folder."),
    Setting("controller.save_every", number(1, YEAR), 60.0, "Seconds between saves of that file. Raising it loses more in a power cut."),
    Setting("safety.command", anything, "the holding command", "What is sent on a fault and on exit: a value for each input, or `hold` to repeat the last command. With `brake`, `hold` and the default are the command that holds the robot where it was last seen. Arming needs it written out."),
    Setting("safety.brake", flag, "true if the safe command is a holding command other than zero", "While states arrive, [stop by feedback](#stopping) in place of the safe command."),
    Setting("safety.stop_service", text, None, "The robot's own stop: a service to call when the safe command takes over. Control then resumes only after a reset."),
    Setting("safety.stop_type", text, "`std_srvs/srv/Trigger`", "That service's type."),
    Setting("safety.stop_request", anything, None, "Fields of its request, as `path: value`."),
    Setting("safety.envelope", anything, None, "For each state, its largest distance from the operating point, or `[lowest, highest]`, or `null`. Leaving it latches the safe command. Arming needs it."),
    Setting("safety.stale_after", number(1e-3, YEAR), "0.1, or 5 `dt` if longer", "Seconds without a usable state before the safe command. Raising it rides out longer dropouts on the last command."),
    Setting("safety.resume_within", number(0, YEAR), 2.0, "The longest silence, in seconds, after which control resumes unasked. A longer one latches the safe command."),
    Setting("safety.listen_for", number(0, 60), 3.5, "Seconds that a new process listens for other controllers before it may command. DDS can take 3 s to find one. Lowering it starts sooner, at the risk of two commanders meanwhile."),
    Setting("safety.watchdog_after", number(1e-2, YEAR), "0.5, or 2 `stale_after` if longer", "Seconds without the controller's heartbeat before the watchdog sends the safe command."),
    *_channel("setpoint", "none", "Where the wanted state arrives, in the sensors' units.", "One field path for each state; `null` leaves that state at the operating point."),
    Setting("setpoint.stale_after", anything, "0.5 for a `Twist` or `TwistStamped` and [in trim](trim-node.md#when-the-reference-stops), else `.inf`", "Seconds after which a setpoint that is not repeated gives way to the operating point, so that a dead joystick stops the robot."),
    *_channel("effort", "none", "Where the effort that was really applied arrives.", "One field path for each actuator."),
    Setting("effort.joints", names, None, "Take the efforts of these joints of a `JointState` instead."),
    *_channel("enable", "none", "While this is false, and until it first arrives, the safe command is sent and nothing is learned.", "The one field to read.", "`Bool`"),
    Setting("enable.inverted", flag, False, "True for an emergency stop, where true means stop."),
    Setting("trim.limit", vector("axis", above=0), "required for trim", "The largest correction of each axis, in its own units. It selects [trim](trim-node.md). Raising it lets a larger error be removed."),
    Setting("trim.commands", text, "what the fields show", "`positions` or `speeds`. With `speeds`, `state.joints` means their velocities."),
    Setting("trim.averaged", number(1, 100), 1, "The number of samples whose mean the sensor reports: 10 for diff_drive_controller's odometry."),
    Setting("trim.release_after", number(0, YEAR), "never", "Seconds of the safe command for a stale reference, after which nothing is published until the next reference. It leaves the robot to a multiplexer or to its own timeout."),
    Setting("exploration.amplitude", vector("input", above=0), None, "The size of the ± test input. Raising it gives a better model and more motion."),
    Setting("exploration.duration", number(1e-3, YEAR), "from `horizon`, else 30", "Seconds of exploration. Raising it gives a better model."),
    Setting("exploration.horizon", number(1e-3, YEAR), None, "Seconds that the whole run will last: T^(2/3) of its T steps explore."),
    Setting("exploration.hold", number(1e-4, YEAR), "about 0.05", "Seconds that each sign is kept. Raising it moves the robot further, which helps with a slow one."),
    Setting("exploration.save_to", text, "`NAME.identified.yaml`", "Where the robot file with the new model is written. An existing file is kept, and the new one numbered."),
    Setting("exploration.seed", number(0, 2**32), 0, "The seed of the test input."),
    Setting("sharing.actuators", anything, None, "For each input, the names of the actuators that share it. The command then has one value for each actuator, in this order."),
    Setting("sharing.u_max", vector("actuator", above=0), "required for sharing", "Each actuator's own limit."),
    Setting("sharing.rates", amounts("actuator"), "1", "Each actuator's wear per unit of effort and second. Raising one spares that actuator."),
    *_channel("sharing", "none", "Where the current rates of wear arrive, if they change.", "One field path for each actuator."),
]}


def table() -> str:
    """The reference table of docs/robot-file.md."""
    rows = ["| Key | Default | Meaning |", "|---|---|---|"]
    for key, _, default, meaning in SETTINGS.values():
        rows.append(f"| `{key}` | {default if isinstance(default, str) else str(default).lower()} | {meaning} |")
    return "\n".join(rows)
