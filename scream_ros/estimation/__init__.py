"""From readings to the state, the disturbance and the delay."""
