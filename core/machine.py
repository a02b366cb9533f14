"""What this process may use of the machine."""

from functools import cache


@cache
def cores() -> int:
    """The number of cores that this process may use."""
    import joblib  # slow to import

    return int(joblib.cpu_count())
