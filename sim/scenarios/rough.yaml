# The tone on the bob, on hardware with delay, friction and encoders that give positions only.
forces:
  - kind: tones
    at: bob
    amplitude: 0.3
    frequencies: [0.5, 1.7, 0.9, 1.3, 0.4, 2.0, 0.7, 1.1]
    every: 15
  - {kind: noise, at: cart, deviation: 0.1}
hardware:
  delay: 0.015
  friction: 0.05
  quantum: [2.0e-5, 1.9e-4, 0, 0]  # 20 µm, and 32,768 counts a turn
  positions_only: true
  u_max: 40
