"""The robot file, and the way from messages to commands. Nothing here imports rclpy."""
