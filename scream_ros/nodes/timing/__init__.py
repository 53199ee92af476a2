"""The two ends of the latency benchmark."""
