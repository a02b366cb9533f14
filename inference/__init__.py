"""The likelihood of choices under a rule, and the estimates and comparisons that rest on it."""
