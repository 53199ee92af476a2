# For an arm: every joint moves between points that never repeat, up to 0.6 rad from its start.
reference: {kind: moves, reach: 0.6}
