"""Parameter and model recovery: simulating subjects, and fitting them again."""
