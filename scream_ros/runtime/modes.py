"""The runtime's modes. docs/node.md draws the transitions."""

from enum import Enum


class Mode(Enum):
    INACTIVE = "inactive"  # listens, and publishes nothing
    SHADOW = "shadow"  # the same, and works out what we would have saved
    STANDBY = "standby"  # the same, ready to take over when the other controller stops
    WAITING = "waiting"  # silent until no one else commands, and a state or trim's reference comes
    RUNNING = "running"  # the control law answers each sample
    PASSING = "passing"  # in trim: the reference goes to the robot unchanged
    BRAKING = "braking"  # plain feedback holds the robot where it is
    STOPPED = "stopped"  # the safe command is in force

    def __init__(self, name: str) -> None:
        # Whether the robot is ours, or is about to be. Trim has it before an operator arms it.
        self.armed = name not in ("inactive", "shadow", "standby")
