# Wind on the bob.
forces:
  - {kind: gust, at: bob, deviation: 0.1, time_constant: 2}
  - {kind: noise, at: cart, deviation: 0.1}
