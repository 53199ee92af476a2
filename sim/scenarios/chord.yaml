# Three unrelated tones on the bob at once.
forces:
  - {kind: tones, at: bob, amplitude: 0.2, frequencies: [0.43]}
  - {kind: tones, at: bob, amplitude: 0.2, frequencies: [0.97]}
  - {kind: tones, at: bob, amplitude: 0.2, frequencies: [1.71]}
  - {kind: noise, at: cart, deviation: 0.1}
