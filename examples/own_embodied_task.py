"""An embodied task as one function: a combination lock that opens on left, left, right."""

from thorndike.agents import HistoryQ, SchemaPlanner
from thorndike.model import Group, Population, check_task, embodied


@embodied("lock", {"left": {"click": -1}, "right": {"click": -1, "open": 2}})
def Lock(action, memory):
    """Opens when the last three turns were left, left, right."""
    memory["turns"] = [*memory.get("turns", [])[-2:], action]
    return "open" if memory["turns"] == ["left", "left", "right"] else "click"


if __name__ == "__main__":
    check_task(Lock(noise=0.1))
    model = Population(Lock(), [Group(SchemaPlanner(), 20), Group(HistoryQ(), 20)], rng=1)
    model.run(840)
    print(model.organisms_table().groupby("group")["total_reward"].mean())
    print(next(iter(model.agents)).memory[["schema", "weight", "valence"]].head())
