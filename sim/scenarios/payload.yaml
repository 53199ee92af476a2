# For the arm: its payload changes, and a tool vibrates.
forces:
  - {kind: steps, at: input1, levels: [3, 0, 6, 1.5], every: 15}
  - {kind: steps, at: input2, levels: [2, 0, 4, 1], every: 15}
  - {kind: tones, at: input0, amplitude: 2, frequencies: [1.5, 0.8, 2.2], every: 20}
  - {kind: noise, at: input1, deviation: 0.05}
hardware:
  noise: [1.0e-5, 1.0e-5, 1.0e-5, 1.0e-3, 1.0e-3, 1.0e-3]
