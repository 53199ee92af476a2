# For the differential base: ramps change its speed, and an uneven wheel makes it weave.
forces:
  - {kind: steps, at: input0, levels: [-0.1, 0.05, -0.15, 0.1], every: 15}
  - {kind: sweep, at: input1, amplitude: 0.3, frequency: 0.8, swing: 0.2, period: 60}
  - {kind: noise, at: input0, deviation: 0.01}
  - {kind: noise, at: input1, deviation: 0.02}
hardware:
  noise: [0.002, 0.005]
