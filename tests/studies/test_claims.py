import re
from pathlib import Path

import pandas as pd
import pytest

from thorndike.agents import LinearOperator
from thorndike.studies.claims import zhang_figures, zhang_limits
from thorndike.studies.claims.lab import Lab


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
    assert check(Lab(1)).verdict == verdict
    assert check(Lab(1, Hasty)).verdict == "not reproduced"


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
