# For any linear plant: a tone of changing frequency is added to the first command.
forces:
  - kind: tones
    at: input0
    amplitude: 3
    frequencies: [0.5, 1.7, 0.9, 1.3, 0.4, 2.0, 0.7, 1.1]
    every: 15
  - {kind: noise, at: input0, deviation: 0.1}
