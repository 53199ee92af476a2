"""The controller and its watchdog for a real robot. No command of its own goes out until armed."""

from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, Shutdown
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

OPTIONS = {
    "arm": ("false", "leave shadow mode at once, if no other controller publishes commands"),
    "algorithm": ("", "in place of the robot file's"),
    "identify": ("false", "once armed, explore and estimate a model first"),
    "learned_state": ("", "in place of the robot file's: where what was learned is kept"),
    "record": ("", "a new folder to record a bag in"),
}


def text(name):
    return ParameterValue(LaunchConfiguration(name), value_type=str)


def end_if_refused(event, context):
    """After a kill or a hang the watchdog must stay. After a refusal there is nothing to guard."""
    return Shutdown(reason="the controller did not start") if event.returncode == 1 else None


def generate_launch_description():
    common = {
        "package": "scream_ros",
        "namespace": LaunchConfiguration("namespace"),
        "output": "screen",
    }
    both = {"config": text("config"), "use_sim_time": LaunchConfiguration("use_sim_time")}
    controller = {**both, "shadow": True, **{name: text(name) for name in OPTIONS}}
    return LaunchDescription(
        [
            DeclareLaunchArgument("config", description="the robot file"),
            DeclareLaunchArgument("namespace", default_value="", description="the robot's"),
            DeclareLaunchArgument("use_sim_time", default_value="false", description="use /clock"),
            *(
                DeclareLaunchArgument(name, default_value=default, description=meaning)
                for name, (default, meaning) in OPTIONS.items()
            ),
            Node(executable="watchdog", parameters=[both], **common),
            Node(
                executable="controller", parameters=[controller], on_exit=end_if_refused, **common
            ),
        ]
    )
