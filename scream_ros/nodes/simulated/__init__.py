"""The simulator node, its window, and the demos that start them with the controller."""
