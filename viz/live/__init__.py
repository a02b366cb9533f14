"""The live page, and its view as a component for Mesa's `SolaraViz`."""

from .widgets import PopulationView

__all__ = ["PopulationView"]
