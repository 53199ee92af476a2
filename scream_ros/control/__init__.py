"""Linear plants, their costs, and the controllers. No ROS."""
