"""The living organisms of each group, and the order in which they get their trials."""
