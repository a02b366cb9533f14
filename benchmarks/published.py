"""Each published model: how well its parameters are recovered, and its fit's time beside SciPy's.

SciPy gets L-BFGS-B from 20 random starts on a plain loop, within the same bounds. It fits the
first few of the 50 subjects, and its time is scaled up. Name rules as arguments to run only those.
"""

import sys
import time

import numpy as np
import plain_models
from published_designs import DESIGNS, as_choices, rows_by_subject, simulated
from scipy import optimize
from timing import processor

from thorndike.studies import fit

SUBJECTS = 50
BY_SCIPY = 3
STARTS = 20


def by_scipy(design, rows, bounds, n_actions):
    model = getattr(plain_models, design.rule.partition("+")[0].replace("-", "_"))

    def loss(point):
        free = dict(zip(bounds, point.tolist(), strict=True))
        return plain_models.loss(model, rows, n_actions, **free, **design.fixed)

    ends = np.array(list(bounds.values()))
    starts = np.random.default_rng(1).uniform(*ends.T, (STARTS, len(ends)))
    return min(
        optimize.minimize(loss, start, method="L-BFGS-B", bounds=ends).fun for start in starts
    )


def compare(design):
    trials, truth = simulated(design, SUBJECTS)
    first, pays = as_choices(trials[trials["organism"] == 1])
    fit(first, design.rule, fix=design.fixed, pays=pays)  # to compile

    choices, _ = as_choices(trials)
    start = time.process_time()
    result = fit(choices, design.rule, fix=design.fixed, pays=pays)
    ours = time.process_time() - start

    bounds = result.info["rules"][design.rule]["bounds"]
    subjects = rows_by_subject(trials)[:BY_SCIPY]
    start = time.process_time()
    losses = [by_scipy(design, rows, bounds, len(choices.actions)) for rows in subjects]
    theirs = (time.process_time() - start) * SUBJECTS / BY_SCIPY

    excess = (result.fits["nll"][:BY_SCIPY] - losses).max()
    print(f"\n{design.rule}: {ours:.2f} s against {theirs:.0f} s, {theirs / ours:.0f} times.")
    print(f"  Our loss less SciPy's is at most {excess:.1e}")
    ranks = {name: truth[name].corr(result.fits[name], method="spearman") for name in truth}
    print("  Recovery:", ", ".join(f"{name} {rho:.2f}" for name, rho in ranks.items()), flush=True)


if __name__ == "__main__":
    print(f"{processor()}. Seconds are the processor's, for {SUBJECTS} subjects.")
    for each in DESIGNS:
        if each.rule in sys.argv[1:] or not sys.argv[1:]:
            compare(each)
