# Five harmonics of 0.37 Hz on the bob.
forces:
  - {kind: tones, at: bob, amplitude: 0.2, frequencies: [0.37]}
  - {kind: tones, at: bob, amplitude: 0.15, frequencies: [0.74]}
  - {kind: tones, at: bob, amplitude: 0.12, frequencies: [1.11]}
  - {kind: tones, at: bob, amplitude: 0.1, frequencies: [1.48]}
  - {kind: tones, at: bob, amplitude: 0.08, frequencies: [1.85]}
  - {kind: noise, at: cart, deviation: 0.1}
