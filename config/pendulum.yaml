# The cart-pole of sim/cartpole.urdf. The command is the force on the cart, in newtons.
dt: 0.01
state:
  joints: [slider_to_cart, cart_to_pole]
  wrap: [cart_to_pole]
model:  # a 1 kg cart, and a 0.2 kg bob on a massless pole of 0.5 m
  continuous: true
  A:
    - [0, 0, 1, 0]
    - [0, 0, 0, 1]
    - [0, -1.962, 0, 0]
    - [0, 23.544, 0, 0]
  B: [[0], [0], [1], [-2]]
cost:
  Q: [100, 100, 1, 1]
  R: [0.01]
limits:
  u_max: [40]
safety:
  command: [0]
  envelope: [2, 0.8, null, null]
