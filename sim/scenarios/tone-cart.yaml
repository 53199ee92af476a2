# The cart is shaken at a frequency that keeps changing.
forces:
  - kind: tones
    at: cart
    amplitude: 3
    frequencies: [0.5, 1.7, 0.9, 1.3, 0.4, 2.0, 0.7, 1.1]
    every: 15
  - {kind: noise, at: cart, deviation: 0.1}
