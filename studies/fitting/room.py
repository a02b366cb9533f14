"""How much memory fitting takes, so that a fit too big is refused before it starts."""

from .search import survey_size

# Estimated bytes. A candidate is one block of one subject, at one point of the survey.
_REGRESSORS_PER_TRIAL = 100
_REGRESSORS_PER_TRIAL_AND_ACTION = 40
_CANDIDATE = 100
_CANDIDATE_PER_PARAMETER = 16


def search_bytes(blocks: int, free: int) -> float:
    """The search for `free` parameters, over this many blocks of all the subjects."""
    return blocks * survey_size(free) * (_CANDIDATE + _CANDIDATE_PER_PARAMETER * free)


def regressors_bytes(trials: int, actions: int) -> float:
    """One rule's rows of regressors.parquet."""
    return trials * (_REGRESSORS_PER_TRIAL + _REGRESSORS_PER_TRIAL_AND_ACTION * actions)
