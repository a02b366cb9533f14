"""How often the error that `predict` states covers a large simulation, over random designs.

The simulation is a plain loop that shares no code with Thorndike. It has noise of its own, which is
far larger than the grid's error, so four of its standard errors are allowed for. The count without
that allowance is given too.
"""

from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from typing import NamedTuple

import numba
import numpy as np

from thorndike import theory
from thorndike.core import RewardLaw
from thorndike.model import Scenario
from thorndike.studies import predict

DESIGNS = 200
ORGANISMS = 100_000
EVERY = 10  # trials between the rows that are compared
NOISE = 4  # standard errors of the plain loop
LOST = 1e-6  # an organism has ended when its other actions hold less than this


class Design(NamedTuple):
    """A bandit and a group. `means` has a row for each phase, and `ends` each one's last trial."""

    means: np.ndarray
    ends: np.ndarray
    sd: float
    binary: bool
    start: np.ndarray  # all 0 for "uniform"
    rates: np.ndarray  # one, or one for each of some listed organisms


class Verdict(NamedTuple):
    """How one table of one design came out."""

    method: str
    error: float
    covered: bool
    covered_strictly: bool


def random_design(number: int, slowest: float = 0.04, fastest: float = 0.6) -> Design:
    """2 to 8 actions, with phases, zeros in the start, ties, and actions that never pay."""
    rng = np.random.default_rng(number)
    n_actions = 2 + number % 7
    n_phases = rng.integers(1, 4)
    means = rng.uniform(0.1, 0.9, (n_phases, n_actions))
    for phase in means:
        ranked = np.argsort(-phase)
        twist = rng.choice(["near tie", "tie", "unpaid", "plain"], p=[0.3, 0.15, 0.15, 0.4])
        if twist == "near tie":
            phase[ranked[1]] = phase[ranked[0]] - rng.uniform(0.001, 0.02)
        elif twist == "tie":
            phase[ranked[1]] = phase[ranked[0]]
        elif twist == "unpaid":
            phase[rng.integers(n_actions)] = 0
    ends = np.cumsum(rng.integers(5, 60, n_phases))

    start = rng.dirichlet(np.ones(n_actions))
    spread = rng.choice(["zeros", "uniform", "plain"], p=[0.4, 0.15, 0.45])
    if spread == "zeros" and n_actions > 2:
        start[rng.choice(n_actions, rng.integers(1, n_actions - 1), replace=False)] = 0
        start /= start.sum()
    elif spread == "uniform":
        start[:] = 0

    n_rates = rng.choice([1, 4], p=[0.85, 0.15])
    rates = np.exp(rng.uniform(np.log(slowest), np.log(fastest), n_rates))
    rewards = rng.choice(["binary", "sure", "noisy"], p=[0.5, 0.2, 0.3])
    sd = rng.uniform(0.1, 0.6) if rewards == "noisy" else 0.0
    return Design(means, ends, sd, bool(rewards == "binary"), start, rates)


def scenario_of(design: Design, seed: int) -> Scenario:
    """The design as Thorndike takes it."""
    key = "probabilities" if design.binary else "means"
    later = zip(design.ends[:-1].tolist(), design.means[1:].tolist(), strict=True)
    phases = [{"after": after, key: means} for after, means in later]
    task = {"kind": "bandit", key: design.means[0].tolist(), "sd": design.sd, "phases": phases}
    rates = design.rates.tolist()
    group = {
        "rule": "linear-operator",
        "size": len(rates),
        "rate": rates if len(rates) > 1 else rates[0],
        "start": design.start.tolist() if design.start.any() else "uniform",
    }
    trials = int(design.ends[-1])
    return Scenario(seed=seed, trials=trials, task=task, groups=[group], record={"every": EVERY})


def plain_rng(seed: int) -> np.random.Generator:
    """Numbers of another kind than those that drew the design, or that Thorndike draws."""
    return np.random.Generator(np.random.SFC64(seed))


@numba.njit(inline="always")
def one_trial(p, offered, means, sd, binary, rate, rng):
    """Choose among the offered actions, and apply Eq. 3 in place. Returns the action."""
    total = 0.0
    for k in range(len(p)):
        total += p[k] * offered[k]
    left = rng.random() * total
    action = 0
    for k in range(len(p) - 1):
        left -= p[k] * offered[k]
        action += left >= 0
    reward = means[action]
    if binary:
        reward = 1.0 if rng.random() < reward else 0.0
    elif sd > 0:
        reward += sd * rng.standard_normal()
    step = min(max(rate * reward, 0.0), 1.0)
    for k in range(len(p)):
        p[k] *= 1 - step
    p[action] += step
    return action


@numba.njit
def plain_loop(design, trials, organisms, rng, to_the_end):
    """Each organism's p after each of `trials`, and the share that ends on each action."""
    means, ends, sd, binary, start, rates = design
    n_actions = len(start)
    paths = np.empty((organisms, len(trials), n_actions))
    endings = np.zeros(n_actions)
    everything = np.ones(n_actions)
    last_means = means[-1]
    # Choosing an action that never pays changes nothing, so the end comes sooner without it.
    paying = everything if sd > 0 else (last_means > 0) * 1.0
    for organism in range(organisms):
        p = start.copy() if start.any() else rng.exponential(1.0, n_actions)
        p /= p.sum()
        rate = rates[organism % len(rates)]
        paths[organism, 0] = p
        row = 1
        trial = 0
        for phase in range(len(ends)):
            own_means = means[phase]
            while trial < ends[phase]:
                one_trial(p, everything, own_means, sd, binary, rate, rng)
                trial += 1
                if trial == trials[row]:
                    paths[organism, row] = p
                    row += 1
        while to_the_end:
            action = one_trial(p, paying, last_means, sd, binary, rate, rng)
            if p[action] > 1 - LOST:
                endings[action] += 1
                break
    return paths, endings / organisms


def judge_forecast(method, mean, sd, error, paths) -> Verdict:
    """Compare every mean and sd that is given, each with shape (trials, actions)."""
    count = len(paths)
    true_mean = paths.mean(axis=0)
    squares = (paths - true_mean) ** 2
    variance = squares.mean(axis=0)
    true_sd = np.sqrt(variance)
    noise_of_mean = NOISE * true_sd / np.sqrt(count)
    noise_of_variance = NOISE * squares.std(axis=0) / np.sqrt(count)
    noise_of_sd = np.sqrt(variance + noise_of_variance) - true_sd
    excess = abs(np.array([mean - true_mean, sd - true_sd])) - error[:, None]
    covered = (excess <= [noise_of_mean, noise_of_sd]).all()
    return Verdict(method, error.max(), bool(covered), bool((excess <= 0).all()))


def judge_absorption(table, endings, count) -> Verdict:
    """Compare every action's chance. One organism's worth is added, as a share of 0 is not sure."""
    noise = NOISE * np.sqrt((endings * (1 - endings) + 1 / count) / count)
    excess = abs(table["probability"].to_numpy() - endings) - table["error"].to_numpy()
    covered = bool((excess <= noise).all())
    return Verdict(table["method"][0], table["error"].max(), covered, bool((excess <= 0).all()))


def judge(design: Design, seed: int, organisms: int = ORGANISMS) -> tuple[Verdict, Verdict]:
    """The verdicts on a design's two tables. A table that lacks a number is not covered."""
    result = predict(scenario_of(design, seed))
    table = result.prediction
    trials = table["trial"].to_numpy(copy=True)
    paths, endings = plain_loop(design, trials, organisms, plain_rng(seed), to_the_end=True)
    mean = table.filter(regex="^p_").to_numpy()
    sd = table.filter(regex="^sd_").to_numpy()
    forecast = judge_forecast(table["method"].iloc[-1], mean, sd, table["error"].to_numpy(), paths)
    return forecast, judge_absorption(result.absorption, endings, organisms)


def judge_number(number: int) -> tuple[Verdict, Verdict]:
    """The verdicts on one random design."""
    return judge(random_design(number), number)


def judge_expansion(number: int, organisms: int = ORGANISMS // 4) -> Verdict:
    """The verdict on slow learners with 4 to 8 actions, as far as the expansion gives numbers."""
    design = random_design(7 * number + 2 + number % 5, slowest=0.002, fastest=0.05)
    start = np.random.default_rng(number).dirichlet(np.full(len(design.start), 0.7))
    design = design._replace(start=start, rates=design.rates[:1], ends=2 * design.ends)
    stretches = []
    for means, count in zip(design.means, np.diff(design.ends, prepend=0), strict=True):
        law = RewardLaw.bernoulli(means) if design.binary else RewardLaw.normal(means, design.sd)
        stretches.append(theory.Stretch(law, design.rates[0], count))
    trials = np.append(np.arange(0, design.ends[-1], EVERY), design.ends[-1])
    found = theory.forecast(start, stretches, trials)
    paths, _ = plain_loop(design, trials, organisms, plain_rng(number), to_the_end=False)
    given = found.error < 1
    mean = found.mean.T[given]
    sd = found.sd.T[given]
    return judge_forecast(found.method, mean, sd, found.error[given], paths[:, given])


def show(title: str, verdicts: list[Verdict]) -> None:
    """Print a line for each method."""
    for method, count in Counter(verdict.method for verdict in verdicts).most_common():
        own = [verdict for verdict in verdicts if verdict.method == method]
        covered = sum(verdict.covered for verdict in own)
        strictly = sum(verdict.covered_strictly for verdict in own)
        error = np.median([verdict.error for verdict in own])
        print(
            f"{title}, {method}: {covered} of {count} covered ({strictly} with no allowance), "
            f"median error {error:.2g}"
        )


if __name__ == "__main__":
    with ProcessPoolExecutor() as pool:
        pairs = []
        for number, pair in enumerate(pool.map(judge_number, range(DESIGNS))):
            pairs.append(pair)
            if not all(verdict.covered for verdict in pair):
                print(f"Design {number}: {pair}", flush=True)
        whole = sum(forecast.covered and ending.covered for forecast, ending in pairs)
        print(f"Every number is given and covered in {whole} of {DESIGNS} designs.")
        show("Mean and sd", [forecast for forecast, _ in pairs])
        show("Absorption", [ending for _, ending in pairs])
        show("Slow learners", list(pool.map(judge_expansion, range(DESIGNS))))
