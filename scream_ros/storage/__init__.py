"""What outlives a run: the learned policy and the actuators' wear, each in its own file."""
