"""A demo as a launch description."""

import atexit
import shutil
import tempfile
from pathlib import Path
from typing import Any

from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, LogInfo, OpaqueFunction, Shutdown
from launch_ros.actions import Node

from scream_ros.nodes.simulated.demo import prepare
from scream_ros.simulation.demos import REQUIRED
from scream_ros.simulation.options import OPTIONS, Options


def demo_description(demo: str) -> LaunchDescription:
    """Declare every option as a launch argument, and start the nodes that they ask for."""

    def start(context: Any) -> list[Any]:
        scratch = Path(tempfile.mkdtemp(prefix="scream_ros_"))
        atexit.register(shutil.rmtree, scratch)
        greeting, processes = prepare(demo, Options.of(context.launch_configurations), scratch)
        return [LogInfo(msg=greeting)] + [
            Node(
                package="scream_ros",
                executable=executable,
                arguments=arguments,
                output="screen",
                emulate_tty=True,
                on_exit=Shutdown() if name in REQUIRED else None,
                sigterm_timeout="30",  # time to draw the plot
            )
            for name, (executable, *arguments) in processes.items()
        ]

    arguments = [
        DeclareLaunchArgument(
            name,
            default_value=str(option.default).lower(),
            description=option.metadata["help"],
        )
        for name, option in OPTIONS.items()
    ]
    return LaunchDescription([*arguments, OpaqueFunction(function=start)])
