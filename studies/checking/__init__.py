"""Posterior predictive checks: do the fitted rules behave like the subjects?"""
