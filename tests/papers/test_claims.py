import re
from pathlib import Path

import pandas as pd
import pytest

from thorndike.agents import LinearOperator
from thorndike.papers import zhang_figures, zhang_limits
from thorndike.studies.reproduction.experiments import Experiments


class Hasty(LinearOperator):
    def learn(self, batch, action, outcome, reward):
        super().learn(batch, action, outcome, 1.1 * reward)


@pytest.mark.parametrize(
    ("check", "verdict"),
    [
        (zhang_figures.mean_step, "reproduced"),
        (zhang_limits.population_is_bayesian, "in the limit"),
    ],
)
def test_a_slightly_wrong_rule_turns_a_verdict(check, verdict):
    assert check(Experiments(1)).verdict == verdict
    assert check(Experiments(1, Hasty)).verdict == "not reproduced"


@pytest.mark.slow
def test_the_report_is_whole_honest_and_self_contained(command):
    assert command("reproduce", "--seed", 1, "--out", "out").status == 0
    claims, page = pd.read_csv("out/claims.csv"), Path("out/report.html").read_text()
    assert len(claims) >= 20
    assert claims[["paper", "claim", "published", "measured"]].notna().all(axis=None)
    assert set(claims["verdict"]) == {"reproduced", "in the limit", "not reproduced"}
    failed = claims.query("verdict == 'not reproduced'")["claim"].str[:22].tolist()
    assert failed == ["The other sixteen Q-va", "The authors' construct", "Q-learning is far slow"]
    assert page.count('src="data:image/png') == len(claims)
    assert not re.search(r"(src|href)=\"(?!data:|#)", page)
    assert "exploration schedule" in page
    for section in page.split("<section")[1:]:
        for number in re.findall(r"Eq\. (\d+)", section):
            assert f"Eq. {number} is " in section
    defined = " ".join(re.findall(r"<dt>(.*?)</dt>", page))
    words = " ".join(claims[["claim", "published", "measured"]].to_numpy().ravel())
    assert set(re.findall(r"[θΘσψφΓε]|\b(?:[KZ]|POMDP|AOT|OAT|AABB)", words)) <= set(
        re.findall(r"\w+", defined)
    )
    assert not re.search(r"\d\.\d", claims["published"][0])


class Sluggish(LinearOperator):
    def learn(self, batch, action, outcome, reward):
        super().learn(batch, action, outcome, 0.87 * reward)


def test_fig2s_verdict_does_not_rest_on_rounding():
    assert zhang_figures.fig2(Experiments(1)).verdict == "reproduced"
    slow = zhang_figures.fig2(Experiments(1, Sluggish))
    assert round(float(slow.measured.split()[-1]), 2) == 0.05  # its mean, to one digit
    assert slow.verdict == "not reproduced"
