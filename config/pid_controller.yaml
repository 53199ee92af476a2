# Trim ahead of ros2_controllers' pid_controller, here holding the positions of two joints.
# See docs/recipes.md.
dt: 0.01
state:
  joints: [joint1, joint2]  # in the order of that controller's dof_names
setpoint:
  topic: reference
  type: control_msgs/msg/MultiDOFCommand
  fields: [values.0, values.1]
command:
  topic: pid_controller/reference
  type: control_msgs/msg/MultiDOFCommand
  fields: [values.0, values.1]
  constants: {dof_names: [joint1, joint2]}
trim:
  limit: 0.1  # rad
exploration:
  amplitude: 0.004
