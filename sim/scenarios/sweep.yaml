# The bob is shaken at a frequency that glides between 0.3 and 1.7 Hz.
forces:
  - {kind: sweep, at: bob, amplitude: 0.3, frequency: 1, swing: 0.7, period: 60}
  - {kind: noise, at: cart, deviation: 0.1}
