"""Bags, and what other controllers would have cost on them. Nothing here needs ROS."""
