# A differential base under ros2_control's diff_drive_controller. Trim passes on the speeds that a
# planner or a joystick sends to cmd_vel, with a correction, and finds for itself how quick the
# motors are. For a base that takes Twist, change command.type to geometry_msgs/msg/Twist and drop
# `twist.` from the command's fields, and its constants.
dt: 0.02  # the odometry's period
state:
  topic: diff_drive_controller/odom
  type: nav_msgs/msg/Odometry
  fields: [twist.twist.linear.x, twist.twist.angular.z]
  names: [speed, turn_rate]
command:
  topic: diff_drive_controller/cmd_vel
  type: geometry_msgs/msg/TwistStamped
  fields: [twist.linear.x, twist.angular.z]
  constants: {header.frame_id: base_link}
setpoint:
  topic: cmd_vel
  type: geometry_msgs/msg/Twist
  fields: [linear.x, angular.z]
trim:
  limit: [0.3, 0.6]  # m/s and rad/s
  # The odometry's twist is a rolling mean over velocity_rolling_window_size (10) updates of the
  # controller manager. That is 10 periods at an update_rate of 50 Hz, and 5 at 100 Hz.
  averaged: 10
exploration:
  amplitude: [0.03, 0.06]
limits:
  u_max: [1, 2]
safety:
  command: [0, 0]
  envelope: [1.5, 3]
