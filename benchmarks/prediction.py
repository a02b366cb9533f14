"""`predict` on Fig. 2's setting, beside the simulation that is as accurate."""

from timing import best_seconds, report

from thorndike.model import Scenario, ScenarioModel
from thorndike.studies import predict

SETTLED = 1_000  # trials by which all but a few in 10,000 organisms are absorbed


def simulate(size: int) -> None:
    model = ScenarioModel("zhang-fig2", **{"groups.0.size": size, "record.organisms": 0})
    model.run(200)
    model.record = model.record.replace(every=SETTLED)
    model.run(SETTLED - 200)


if __name__ == "__main__":
    scenario = Scenario.load("zhang-fig2")
    table = predict(scenario).prediction
    error = table["error"].max()
    size = round((2 * table["sd_A"].max() / error) ** 2)
    print(f"Stated error {error:.1e}, which is two standard errors of {size:,} organisms.")
    sides = {"simulation, all cores": lambda: simulate(size), "predict": lambda: predict(scenario)}
    report("Mean, spread and absorption", best_seconds(sides, repeats=2), "s", "predict")
