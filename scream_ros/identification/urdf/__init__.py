"""A starting robot file from a URDF: read it, choose the actuators, linearise, weigh."""
