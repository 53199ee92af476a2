# Written by the first release. Later ones must read it, and its learned state, as it is.
version: 1
dt: 0.01
state:
  joints: [cart, pole]
  wrap: [pole]
model:
  continuous: true
  A:
  - [0, 0, 1, 0]
  - [0, 0, 0, 1]
  - [0, -1.962, 0, 0]
  - [0, 23.544, 0, 0]
  B:
  - [0]
  - [0]
  - [1]
  - [-2]
cost:
  Q: [100, 100, 1, 1]
  R: [0.01]
limits:
  u_max: [40]
safety:
  command: [1.25]
  envelope: [1, 0.5, null, null]
delay: 0.015
controller: {learned_state: learned-1.npz}
