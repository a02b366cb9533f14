"""Point estimates for each subject: maximum likelihood, and empirical Bayes."""
