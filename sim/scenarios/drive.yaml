# For the plant base: a planner's speed and turn rate, renewed at 20 Hz.
reference: {kind: joystick, reach: [0.5, 1]}
