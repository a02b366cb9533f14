"""Where the pickles of format 1 look for this package's classes."""

from ..core.moved import keep_importable
from .engine import arena, bayes_path, cohort, tile
from .records import recorder
from .scenario import scenario, scenario_model, settings

keep_importable("thorndike.model.arena", arena)
keep_importable("thorndike.model.bayes_path", bayes_path)
keep_importable("thorndike.model.cohort", cohort)
keep_importable("thorndike.model.recording", recorder)
keep_importable("thorndike.model.scenario", scenario)
keep_importable("thorndike.model.scenario_model", scenario_model)
keep_importable("thorndike.model.settings", settings)
keep_importable("thorndike.model.tile", tile)
