# Three masses of 1 kg between two walls, joined by springs of 20 N/m and lightly damped.
# Motors push the outer two.
dt: 0.01
state:
  joints: [left, middle, right]
model:
  continuous: true
  A:
    - [0, 0, 0, 1, 0, 0]
    - [0, 0, 0, 0, 1, 0]
    - [0, 0, 0, 0, 0, 1]
    - [-40, 20, 0, -0.5, 0, 0]
    - [20, -40, 20, 0, -0.5, 0]
    - [0, 20, -40, 0, 0, -0.5]
  B: [[0, 0], [0, 0], [0, 0], [1, 0], [0, 0], [0, 1]]
cost:
  Q: [100, 100, 100, 1, 1, 1]
  R: [0.01, 0.01]
limits:
  u_max: [20, 20]
safety:
  command: [0, 0]
  envelope: [1, 1, 1, null, null, null]
