# A press that strikes the bob in every cycle.
forces:
  - {kind: cycle, at: bob, shape: blow, amplitude: 2, width: 0.05, period: 2.317}
  - {kind: noise, at: cart, deviation: 0.1}
