# The cart-pole of gz_ros2_control_demos' pendulum_example_effort.launch.py. As shipped, its pole
# hangs at an angle of zero and its cart starts at 1 m, so this file holds it there, like a crane.
# See docs/recipes.md.
dt: 0.01  # of the joint states at 1 kHz, every tenth is used
state:
  joints: [slider_to_cart, cart_to_pendulum]
  wrap: [cart_to_pendulum]
command:
  topic: effort_controller/commands
operating_point:
  state: [1, 0, 0, 0]
model:  # a 10 kg cart, and a 1 kg bar of 1 m
  continuous: true
  A:
    - [0, 0, 1, 0]
    - [0, 0, 0, 1]
    - [0, -0.7102, -0.02925, -0.01448]
    - [0, -15.624, -0.04344, -0.3185]
  B: [[0], [0], [0.09749], [0.1448]]
cost:
  Q: [1000, 1000, 10, 10]
  R: [0.001]
limits:
  u_max: [1000]
safety:
  command: [0]
  envelope: [10, 1, null, null]
