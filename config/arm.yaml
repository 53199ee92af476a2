# The arm of sim/arm.urdf under ros2_control, with a forward_command_controller named
# effort_controller on its three effort interfaces. It holds one pose against gravity.
dt: 0.005
state:
  joints: [waist, shoulder, elbow]
command:
  topic: effort_controller/commands
effort:
  joints: [waist, shoulder, elbow]
operating_point:
  state: [0, 0.6, 1.2, 0, 0, 0]
  command: [0, -8.959, -2.866]
model:
  continuous: true
  A:
    - [0, 0, 0, 1, 0, 0]
    - [0, 0, 0, 0, 1, 0]
    - [0, 0, 0, 0, 0, 1]
    - [0, 0, 0, 0, 0, 0]
    - [0, 26.382, 1.034, 0, 0, 0]
    - [0, -49.079, -9.955, 0, 0, 0]
  B:
    - [0, 0, 0]
    - [0, 0, 0]
    - [0, 0, 0]
    - [2.867, 0, 0]
    - [0, 2.846, -4.393]
    - [0, -4.393, 19.281]
cost:
  Q: [1000, 1000, 1000, 2, 2, 1]
  R: [0.05, 0.05, 0.1]
limits:
  u_max: [30, 40, 20]
safety:
  brake: true    # a stop holds the arm where it is, by feedback
  command: hold  # without states: the torques for its last pose and load
  # stop_service: the driver's own stop, since torques alone cannot hold an arm for long
  envelope: [0.5, 0.5, 0.5, 3, 3, 3]
