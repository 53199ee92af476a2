# Noise with nothing to learn: the best that a controller can do is to stay LQR.
forces:
  - {kind: noise, at: cart, deviation: 3}
  - {kind: noise, at: cart, deviation: 0.1}
