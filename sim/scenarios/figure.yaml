# For the plant iiwa: its hand draws a star of 0.4 m every six seconds.
reference: {kind: figure, reach: 0.2}
