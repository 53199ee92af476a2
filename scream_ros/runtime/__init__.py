"""From messages to commands, without rclpy: the node and replay run the same state machine."""
