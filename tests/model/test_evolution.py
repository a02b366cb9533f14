import numpy as np
import pytest
from pandas.testing import assert_frame_equal

from thorndike.agents import Delta, Fixed
from thorndike.core import InputError, Repertoire, Task
from thorndike.model import AB, Bandit, Evolution, Game, Group, Population, Scenario
from thorndike.studies import simulate

BANDIT = Bandit(probabilities=[0.8, 0.2])


def evolve(task, groups, lifetime, generations, threads=1, **keywords):
    model = Population(task, groups, 1, evolution=Evolution(**keywords), lifetime=lifetime)
    model.run(lifetime * generations, threads)
    return model


def pure(*sizes):
    return [Group(Fixed(start=np.eye(2)[k]), size, "AB"[k]) for k, size in enumerate(sizes)]


def test_fixed_rules_follow_the_discrete_replicator_equation():
    payoffs, size = np.array([[1, 4], [2, 3.0]]), 100_000
    table = evolve(Game(payoffs=payoffs), pure(10_000, 90_000), 3, 12).generations_table()
    shares = table["share"].to_numpy().reshape(12, 2)
    fitness = shares * (shares @ payoffs.T)
    expected = fitness / fitness.sum(axis=1, keepdims=True)
    assert np.abs(shares[1:] - expected[:-1]).max() < 4 * 0.6 / np.sqrt(size)
    assert shares[-1, 0] > 0.35


def test_threads_and_steps_change_nothing():
    groups = [Group(Delta(), 60_000), Group(Fixed(start="uniform"), 500)]
    keywords = {"mutation": {"rate": 0.1}, "rule_mutation": 0.01}
    one, three = (
        evolve(BANDIT, groups, 4, 0, **keywords),
        evolve(BANDIT, groups, 4, 3, 3, **keywords),
    )
    for _ in range(12):
        one.step()
    for table in ("organisms_table", "generations_table", "trials_table"):
        assert_frame_equal(getattr(one, table)(), getattr(three, table)(), check_exact=True)
    assert one.trials_table()["trial"].max() == 12


def test_traits_and_starts_are_inherited_and_only_named_traits_mutate():
    groups = [Group(Fixed(start="uniform"), 300)]
    assert evolve(BANDIT, groups, 50, 30).organisms_table()["p_A"].mean() > 0.9
    last = evolve(
        BANDIT, [Group(Delta(rate=0), 300)], 2, 3, mutation={"rate": 0.5}
    ).organisms_table()
    assert last["rate"].between(0, 1).all()
    assert (last["rate"].nunique(), last["beta"].nunique()) == (300, 1)


def test_a_group_can_die_out_and_come_back_by_mutation():
    model = evolve(Bandit(means=[1, 0]), pure(10, 10), 2, 1)
    assert len(model.agents) == 20
    model.run(4)
    assert model.population_table()["size"].tolist()[-2:] == [20, 0]
    assert model.agents.get("group") == ["A"] * 20
    back = evolve(Bandit(means=[1, 0]), pure(5_000, 5_000), 2, 3, rule_mutation=0.2)
    assert back.generations_table()["share"].iloc[-1] == pytest.approx(0.1, abs=0.012)


def test_a_changing_world_favours_a_higher_rate():
    stable, changing = (
        simulate(Scenario.load(f"evolution-{world}", {"evolution.generations": 40}))
        .generations["rate_q50"]
        .iloc[-1]
        for world in ("stable", "changing")
    )
    assert changing > stable + 0.1


def test_negative_fitness_is_refused_and_none_at_all_is_drift():
    with pytest.raises(InputError, match="Set it to 5 or more"):
        evolve(AB(), pure(2, 2), 5, 2)
    assert evolve(Bandit(means=[0, 0]), pure(50, 50), 1, 2).generations_table()["size"].min() > 25


def test_a_change_reaches_the_living_and_later_founders_and_is_checked():
    data = {"seed": 1, "trials": 5, "task": {"kind": "bandit", "means": [1, 0]}}
    data["groups"] = [
        {"rule": "delta", "size": 3, "rate": [0.1, 0.2, 0.3]},
        {"rule": "fixed", "size": 20},
    ]
    data["evolution"] = {"generations": 6, "rule_mutation": 0.5}
    result = simulate(Scenario(**data, changes=[{"after": 12, "set": {"groups.0.beta": 2}}]))
    assert set(result.generations.query("generation > 2")["beta_mean"].dropna()) == {2}
    with pytest.raises(InputError, match="fitness could be negative"):
        Scenario(**data, changes=[{"after": 1, "set": {"task.means": [-1, 0]}}]).check()


@pytest.mark.parametrize(("baseline", "share"), [(0, 1), (1, 2 / 3), (4, 5 / 9)])
def test_a_parents_chance_is_the_baseline_plus_what_it_earned(baseline, share):
    size = 20_000
    groups = [Group(Fixed(start=[1, 0]), size, "paid"), Group(Fixed(start=[0, 1]), size, "unpaid")]
    evolution = Evolution(baseline=baseline)
    model = Population(Bandit(means=[1, 0]), groups, 1, evolution=evolution, lifetime=1)
    model.run(2)
    error = np.sqrt(share * (1 - share) / (2 * size))
    assert model.census()[0]["share"] == pytest.approx(share, abs=4 * error)


def drifted(rule, trait, sd, generations):
    """A trait's values after generations in which everyone earns the same."""
    evolution = Evolution(mutation={trait: sd})
    model = Population(
        Bandit(means=[1, 1]), [Group(rule, 20_000)], 1, evolution=evolution, lifetime=1
    )
    model.run(generations + 1)
    return model.organisms_table()[trait]


def test_mutation_alone_does_not_drag_a_trait_into_its_usual_range():
    beta = drifted(Delta(beta=30), "beta", 1, 25)
    # Lineages share ancestors, so the mean itself drifts, with a variance of about t² / 2N.
    assert beta.mean() == pytest.approx(30, abs=4 * np.sqrt(25**2 / 40_000))
    assert beta.std() == pytest.approx(5, rel=0.05)


def test_a_step_much_wider_than_the_range_lands_anywhere_in_it():
    rate = drifted(Delta(), "rate", 10, 1)
    assert np.histogram(rate, 5, (0, 1))[0] == pytest.approx([4_000] * 5, abs=4 * np.sqrt(4_000))


class Costly(Task):
    """Its rewards are negative, and it does not say so."""

    def repertoire(self):
        return Repertoire(("A", "B"))

    def respond(self, world, action):
        return 0, -1.0 - action


def test_a_generation_with_only_negative_fitness_is_refused_with_a_baseline():
    model = Population(Costly(), [Group(Fixed(), 200)], 1, evolution=Evolution(), lifetime=2)
    with pytest.raises(InputError, match=r"evolution\.baseline: .* set it to 4 or more"):
        model.run(3)


def test_fitness_that_counts_as_0_is_reported():
    def events(task, baseline):
        groups = [Group(Fixed(start=[1, 0]), 3, "A"), Group(Fixed(start=[0, 1]), 5, "B")]
        model = Population(task, groups, 1, evolution=Evolution(baseline=baseline), lifetime=1)
        model.run(2)
        return {cohort.name: list(cohort.events().values()) for cohort in model.cohorts}

    assert events(Costly(), 1.5) == {"A": [], "B": [5]}
    assert events(Bandit(means=[0, 0]), 0) == {"A": [3], "B": [5]}
