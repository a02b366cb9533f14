"""Hierarchical Bayesian fits: effects of the group, and each subject among the others."""
