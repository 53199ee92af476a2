# The press gains 2% of pace in a minute.
forces:
  - {kind: cycle, at: bob, shape: blow, amplitude: 2, width: 0.05, period: 2.317, drift: 0.02}
  - {kind: noise, at: cart, deviation: 0.1}
