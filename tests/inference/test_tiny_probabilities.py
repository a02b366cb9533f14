import numpy as np
import pandas as pd
import pytest
from scipy import special

from thorndike.agents import Delta
from thorndike.studies import fit, read_choices


class DeltaInPython(Delta):
    def learn(self, batch, action, outcome, reward):
        batch.value += batch.one_hot(action) * batch.rate * (reward - batch.value)


def table_of(scale):
    rng = np.random.default_rng(4)
    offers = np.array([rng.permutation(list("ABC"))[:2] for _ in range(40)])
    columns = {"who": 1, "choice": offers[:, 0], "reward": scale * rng.random(40)}
    return pd.DataFrame(columns | {"one": offers[:, 0], "other": offers[:, 1]})


def plain_loss(table, is_limited):
    value, loss = dict.fromkeys("ABC", 0.5), 0
    for row in table.itertuples():
        among = [row.one, row.other] if is_limited else "ABC"
        loss += special.logsumexp([3 * value[k] for k in among]) - 3 * value[row.choice]
        value[row.choice] += 0.3 * (row.reward - value[row.choice])
    return loss


@pytest.mark.parametrize("rule", [Delta, DeltaInPython])
@pytest.mark.parametrize("offered", [(), ("one", "other")])
@pytest.mark.parametrize("scale", [1, 400, 900, 50_000])
def test_a_softmax_has_its_true_loss_however_unlikely_a_choice(rule, offered, scale):
    table = table_of(scale)
    choices = read_choices(table, "who", "choice", "reward", offered=offered)
    fits = fit(choices, rule, fix={"rate": 0.3, "beta": 3, "initial": 0.5}).fits
    assert fits.nll[0] == pytest.approx(plain_loss(table, offered), rel=1e-11)


def test_another_rule_has_its_true_loss_below_1e_100():
    table = pd.DataFrame({"who": 1, "choice": ["A"] * 500 + ["B"], "reward": 1})
    choices = read_choices(table, "who", "choice", "reward", reward_value={1: 1})
    fits = fit(choices, "linear-operator", fix={"rate": 0.5, "lapse": 0}).fits
    p_b = 0.5 ** np.arange(1, 502)
    assert fits.nll[0] == pytest.approx(-np.log1p(-p_b[:-1]).sum() - np.log(p_b[-1]))


def test_an_impossible_choice_has_an_infinite_loss_and_names_its_row():
    table = pd.DataFrame({"who": [1] * 3 + [2] * 4, "choice": list("AAAAABA"), "reward": 1})
    choices = read_choices(table, "who", "choice", "reward")
    fits = fit(choices, "linear-operator", fix={"rate": 1, "lapse": 0}).fits
    assert fits.nll.tolist() == [pytest.approx(np.log(2)), np.inf]
    assert "infinite" not in fits.warning[0]
    assert "row 6 " in fits.warning[1]
