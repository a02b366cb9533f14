"""Fitting the delta rule to simulated subjects, beside cpm-toolbox; and time against rows.

cpm-toolbox is under the AGPL and is no dependency of ours. Install it for this script alone, in
an environment of its own: pip install -r requirements.txt cpm-toolbox==0.26.0
"""

import contextlib
import io
from functools import partial

import numpy as np
import pandas as pd
from cpm.applications.reinforcement_learning import RLRW
from cpm.optimisation import FminBound, minimise
from timing import best_seconds, report

from thorndike.agents import Delta
from thorndike.model import Bandit, Group, Record, Scenario
from thorndike.studies import fit, read_choices, simulate


def simulated(subjects: int, trials: int) -> pd.DataFrame:
    chances = [0.75, 0.25], [0.25, 0.75]
    phases = [{"after": n, "probabilities": chances[n // 50 % 2]} for n in range(50, trials, 50)]
    rng = np.random.default_rng(1)
    rule = Delta(rate=rng.uniform(0.05, 0.6, subjects), beta=rng.uniform(2, 10, subjects))
    task, groups = Bandit(probabilities=chances[0], phases=phases), [Group(rule, subjects)]
    record = Record(every=trials, organisms=subjects)
    return simulate(Scenario(seed=1, trials=trials, task=task, groups=groups, record=record)).trials


def ours(trials: pd.DataFrame) -> np.ndarray:
    return fit(read_choices(trials, "organism", "action", "reward"), "delta").fits["nll"].to_numpy()


def theirs(trials: pd.DataFrame) -> np.ndarray:
    response, reward = trials["action"].cat.codes.astype(int), trials["reward"]
    data = pd.DataFrame({"ppt": trials["organism"], "arm_left": 1, "arm_right": 2}).assign(
        reward_left=reward, reward_right=reward, response=response, observed=response
    )
    model = RLRW(data[data["ppt"] == 1], parameters_settings=[[0.5, 0, 1], [5, 0, 20]])
    loss = minimise.LogLikelihood.bernoulli
    search = FminBound(model, data, None, 20, loss, ppt_identifier="ppt", approx_grad=True)
    with contextlib.redirect_stdout(io.StringIO()):
        search.optimise()
    return np.array([float(each["fun"]) for each in search.fit])


def side_by_side(length: int) -> None:
    trials, found = simulated(50, length), {}
    sides = {"cpm-toolbox, 20 starts": theirs, "Thorndike": ours}
    timed = {n: lambda n=n, side=side: found.update({n: side(trials)}) for n, side in sides.items()}
    report(f"50 simulated subjects of {length:,} trials", best_seconds(timed, 1), "s", "Thorndike")
    excess = np.subtract(*reversed(found.values()))
    print(f"  Our loss minus theirs runs from {excess.min():.1e} to {excess.max():.1e}")


if __name__ == "__main__":
    side_by_side(100)
    side_by_side(1_000)
    sizes = {f"{n * 1_000:,} rows": partial(ours, simulated(n, 1_000)) for n in (50, 500)}
    report("Reading and fitting", best_seconds(sizes, 2), "s", "50,000 rows")
