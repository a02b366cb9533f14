"""Rules that give each action a probability: one file for each."""
