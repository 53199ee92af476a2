# Two machines with unrelated periods: one loads the cart, and one strikes the bob.
forces:
  - {kind: cycle, at: cart, shape: sawtooth, amplitude: 3, period: 3.071}
  - {kind: cycle, at: bob, shape: blow, amplitude: 2, width: 0.05, period: 7.733}
  - {kind: noise, at: cart, deviation: 0.1}
