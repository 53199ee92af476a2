# Trim between MoveIt and a forward_command_controller on an arm's position interfaces. The node
# serves MoveIt's action in place of joint_trajectory_controller. See docs/recipes.md.
dt: 0.01
state:
  joints: [joint1, joint2, joint3, joint4, joint5, joint6]  # in that controller's order
setpoint:
  topic: joint_trajectory
  type: trajectory_msgs/msg/JointTrajectory
command:
  topic: forward_position_controller/commands
trim:
  limit: 0.1  # rad
exploration:
  amplitude: 0.004
limits:  # `scream-ros model` takes these from the URDF
  u_max: 3.1
  du_max: 3
