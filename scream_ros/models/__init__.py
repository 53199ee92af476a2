"""Plants, costs and limits, and the feedback loop that follows from them."""
