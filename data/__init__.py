"""Reading what subjects chose from a laboratory's table."""
