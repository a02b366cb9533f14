"""The same population on Mesa's stock components, for browser.py."""

import solara
from matplotlib.figure import Figure
from mesa.visualization import SolaraViz, make_plot_component
from mesa.visualization.utils import update_counter

from thorndike.model import ScenarioModel


@solara.component
def Simplex(model):
    """Everyone's probabilities, as a Matplotlib image."""
    update_counter.get()
    p = model.cohorts[0].probabilities()
    figure = Figure()
    figure.add_subplot().scatter(p[0] + p[1] / 2, p[1], s=2)
    solara.FigureMatplotlib(figure, format="png")
    solara.Text(f"Trial {model.trial}", classes=["status"])


@solara.component
def Page():
    """10,000 organisms, with a plot of their mean."""
    changes = {"groups.0.size": 10_000, "trials": 100_000, "record.organisms": 0}
    model = solara.use_memo(lambda: ScenarioModel("zhang-fig3", **changes), [])
    components = [Simplex, make_plot_component(["p_A", "p_B", "p_C"])]
    SolaraViz(model, components=components, play_interval=25)
