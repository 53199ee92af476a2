# No disturbance at all; the pole starts tilted.
initial: [0, 0.02, 0, 0]
