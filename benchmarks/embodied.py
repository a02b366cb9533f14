"""The sequence learners: speed, the cost of a cycle late in life, and the planner's scores."""

import random
import time
from collections import defaultdict

import numpy as np
from timing import best_seconds, report

from thorndike.agents import HistoryQ, Schema, SchemaPlanner
from thorndike.core import Rule, Task
from thorndike.model import AABB, Group, Population, Record, SmallLoop

MAZES = {
    "Small Loop": SmallLoop().grid,
    "ring": ["...v", ".##.", ".##.", "...."],
    "room": ["...v", "....", "...."],
    "winding": ["...v..", ".##.#.", ".#..#.", "...##.", "##...."],
}
# The planner without its youth, doubt and settling.
PLAIN_PLANNER = SchemaPlanner(depth=8, youth=0, doubt=0, patience=10**9)


def population(task: Task, rule: Rule, size: int) -> Population:
    return Population(task, [Group(rule, size)], 1, record=Record(every=10**6, organisms=0))


def dictionary_history_q() -> float:
    """One life of the staged learner on AABB, with tuples for states."""
    q = defaultdict(lambda: [0.0, 0.0])
    extended, past, last, run, total = {()}, (), None, 0, 0.0

    def state() -> tuple:
        length = 0
        while length < len(past) and past[len(past) - length :] in extended:
            length += 1
        return past[len(past) - length :]

    for stage in (1, 2, 3):
        uses, change, now = defaultdict(int), defaultdict(float), state()
        for explore in [1.0] * 40 * stage + [0.1] * 160 + [0.0] * 40:
            values = q[now]
            at_random = random.random() < explore or values[0] == values[1]
            action = int(random.random() < 0.5) if at_random else int(values[1] > values[0])
            run, last = run + 1 if action == last else 1, action
            reward = 1.0 if run == 2 else -1.0
            past = (*past[-2:], (action, reward))
            after = state()
            step = 0.1 * (reward + 0.9 * max(q[after]) - values[action])
            values[action] += step
            uses[now] += 1
            change[now] += abs(step)
            now, total = after, total + reward
        keys = [(-n, abs(q[s][0] - q[s][1]), -change[s] / n) for s, n in uses.items()]
        ranks = [sum(other[k] < key[k] for other in keys for k in range(3)) for key in keys]
        extended |= {s for _, s in sorted(zip(ranks, uses, strict=True))[:3]}
    return total


def history_q() -> None:
    seconds = best_seconds(
        {
            "Dictionaries": lambda: [dictionary_history_q() for _ in range(10_000)],
            "Thorndike": lambda: population(AABB(), HistoryQ(), 10_000).run(840, threads=1),
        },
        repeats=1,
    )
    report("history-q: 10,000 organisms, 840 cycles, one thread", seconds, "s", "Thorndike")


def microseconds(model: Population, cycles: int) -> float:
    start = time.perf_counter()
    model.run(cycles)
    return 1e6 * (time.perf_counter() - start) / cycles / model.groups[0].size


def constructivists() -> None:
    print("\nCycles a second over the first 3,000; then µs for a cycle under 10% noise")
    for rule in (Schema(), SchemaPlanner()):
        for task in (AABB(), SmallLoop()):
            population(task, rule, 1).run(3_000)
            rate = 1e6 / microseconds(population(task, rule, 30), 3_000)
            young, old = (population(task.replace(noise=0.1), rule, 10) for _ in range(2))
            young.run(2_500)
            old.run(29_500)
            turns = [[microseconds(model, 50) for model in (young, old)] for _ in range(20)]
            early, late = np.mean(turns, axis=0)
            print(
                f"  {rule.name:<16}{task.name:<12}{rate:>9,.0f} a second  near 3,000: {early:5.1f}"
                f"  near 30,000: {late:5.1f}  ratio {late / early:.2f}"
            )


def late_reward(task: Task, rule: Rule) -> str:
    model = population(task, rule, 60)
    model.run(2_500)
    before = model.organisms_table()["total_reward"]
    model.run(500)
    late = (model.organisms_table()["total_reward"] - before) / 500
    return f"{late.mean():6.2f} ± {late.sem():.2f}"


def scores() -> None:
    print("\nReward for a cycle over the last 500 of 3,000 (60 organisms, ± standard error)")
    print(f"  {'':<24}{'schema-planner':>16}{'plain planner':>16}{'schema':>16}")
    tasks = {name: SmallLoop(grid=grid) for name, grid in MAZES.items()} | {"AABB": AABB()}
    for name, task in tasks.items():
        for noise in (0, 0.05):
            rules = SchemaPlanner(), PLAIN_PLANNER, Schema()
            cells = (f"{late_reward(task.replace(noise=noise), rule):>16}" for rule in rules)
            print(f"  {f'{name}, noise {noise}':<24}{''.join(cells)}", flush=True)


if __name__ == "__main__":
    history_q()
    constructivists()
    scores()
