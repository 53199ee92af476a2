"""What is added to the feedback: proposes v from past disturbances, and knows no limits."""
