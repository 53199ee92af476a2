# The bob is shaken at a frequency that keeps changing. The motor cannot cancel this directly.
forces:
  - kind: tones
    at: bob
    amplitude: 0.3
    frequencies: [0.5, 1.7, 0.9, 1.3, 0.4, 2.0, 0.7, 1.1]
    every: 15
  - {kind: noise, at: cart, deviation: 0.1}
