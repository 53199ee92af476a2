# A differential base under ros2_control's diff_drive_controller, which holds the speeds that a
# planner or a joystick sends to cmd_vel. For a base that takes Twist, change command.type to
# geometry_msgs/msg/Twist and drop `twist.` from the command's fields, and its constants.
dt: 0.02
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
model:  # the speeds follow their commands with lags of 0.25 s and 0.2 s
  continuous: true
  A: [[-4, 0], [0, -5]]
  B: [[4, 0], [0, 5]]
cost:
  Q: [10, 10]
  R: [1, 1]
limits:
  u_max: [1, 2]
safety:
  command: [0, 0]
  envelope: [1.5, 3]
