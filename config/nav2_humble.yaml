# Trim for Nav2 on Humble, over a diff_drive_controller with use_stamped_vel: false.
# See docs/recipes.md.
dt: 0.02
state:
  topic: diff_drive_controller/odom
  type: nav_msgs/msg/Odometry
  fields: [twist.twist.linear.x, twist.twist.angular.z]
  names: [speed, turn_rate]
setpoint:
  topic: cmd_vel
  type: geometry_msgs/msg/Twist
command:
  topic: diff_drive_controller/cmd_vel_unstamped
  type: geometry_msgs/msg/Twist
trim:
  limit: [0.2, 0.6]  # m/s and rad/s
  averaged: 10       # velocity_rolling_window_size / (update_rate × dt)
  release_after: 1   # seconds of zero once Nav2 is silent; then others may drive the base
exploration:
  amplitude: [0.03, 0.08]
limits:
  u_max: [0.7, 2.5]  # the base's own, which must be above the smoother's max_velocity
