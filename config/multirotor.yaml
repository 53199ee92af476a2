# Trim for a multirotor that takes position setpoints through MAVROS. The reference's orientation
# passes through. See docs/recipes.md.
dt: 0.0333  # the period of the pose
state:
  topic: mavros/local_position/pose
  type: geometry_msgs/msg/PoseStamped
  fields: [pose.position.x, pose.position.y, pose.position.z]
  names: [east, north, up]
setpoint:
  topic: reference
  type: geometry_msgs/msg/PoseStamped
command:
  topic: mavros/setpoint_position/local
  type: geometry_msgs/msg/PoseStamped
trim:
  limit: [1, 1, 0.5]  # m
  release_after: 1    # when the planner falls silent so does the node, and the autopilot notices
exploration:
  amplitude: 0.1
