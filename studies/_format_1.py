"""Where the pickles of format 1 look for this package's classes."""

from ..core.moved import keep_importable
from .choices import choices
from .results import result

keep_importable("thorndike.studies.fitting.choices", choices)
keep_importable("thorndike.studies.result", result)
