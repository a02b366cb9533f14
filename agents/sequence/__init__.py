"""Rules that remember sequences of interactions: one file for each."""
