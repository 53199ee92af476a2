"""The ROS nodes: messages, time and lifecycle. Only this package imports rclpy."""
