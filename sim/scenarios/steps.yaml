# A steady load on the cart, which changes abruptly.
forces:
  - {kind: steps, at: cart, levels: [2, -1, 3, -2.5, 0.5, -3, 1.5, -0.5], every: 15}
  - {kind: noise, at: cart, deviation: 0.1}
