# A load on the bob that builds up and lets go.
forces:
  - {kind: cycle, at: bob, shape: sawtooth, amplitude: 0.3, period: 3.071}
  - {kind: noise, at: cart, deviation: 0.1}
