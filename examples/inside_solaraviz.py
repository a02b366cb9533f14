"""Thorndike's view inside Mesa's own page: `solara run examples/inside_solaraviz.py`."""

import solara
from mesa.visualization import Slider, SolaraViz

from thorndike.model import ScenarioModel
from thorndike.viz.live import PopulationView

PARAMETERS = {
    "source": "zhang-fig3",
    "groups.0.rate": Slider("Rate", 1.0, 0.1, 2.0, 0.1),
    "groups.0.size": Slider("Organisms", 100, 100, 2000, 100),
}


@solara.component
def Page():
    # Made inside the page, so that each browser has a model of its own.
    model = solara.use_memo(lambda: ScenarioModel("zhang-fig3"), [])
    SolaraViz(model, components=[PopulationView], model_params=PARAMETERS, name="Thorndike")


if __name__ == "__main__":
    print(__doc__)
