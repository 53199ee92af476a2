"""Simulated plants, their disturbances and the faults of real hardware, without ROS."""
