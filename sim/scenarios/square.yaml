# A load on the bob that reverses twice in a cycle.
forces:
  - {kind: cycle, at: bob, shape: square, amplitude: 0.3, period: 4.137}
  - {kind: noise, at: cart, deviation: 0.1}
