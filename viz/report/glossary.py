"""The equations and the terms that the claims use, for a reader who has not seen the papers."""

import re

from markupsafe import Markup, escape

from ...studies.reproduction.claim import Chart, Claim

# Zhang's, by the paper's numbers. `_k` is a subscript.
_EQUATIONS = {
    3: ("one learner's step after action i earns r", "p ← p + ε r (e_i − p)"),
    5: ("the mean step", "Δp_k = ε p_k (θ_k − Θ)"),
    6: ("the rise of the expected reward", "ΔΘ = ε σ, where σ = Σ p_k (θ_k − Θ)²"),
    7: (
        "the mean step, against the mean reward θ′ of the other actions",
        "Δp_k = ε p_k (1 − p_k)(θ_k − θ′_k)",
    ),
    9: ("the ensemble equation", "dp_k/dt = p_k (θ_k − Θ)"),
    10: ("Bayes' formula", "p_k(t) = p_k(0) exp(φ_k(t)) / Z(t)"),
    14: (
        "the ensemble equation for a density over actions x",
        "∂p(x)/∂t = p(x) (θ(x) − Θ), which is solved by p(x, t) = p(x, 0) exp(θ(x) t) / Z(t)",
    ),
}

_OF_ZHANG = {
    "Law of Effect": "An action that is rewarded becomes more likely.",
    "p": "A learner's probabilities of the actions A, B, C and so on. They add up to 1.",
    "Linear operator": "The paper's learner, which follows Eq. 3. e_i is all probability on i.",
    "Rate, ε": "The size of a learner's steps. The paper's simulations use 1.",
    "Time t": "Trials × rate. At the same t, quick and slow learners have learned about as much.",
    "θ": "An action's mean reward. Unless a claim says otherwise, A pays 0.05, B 0.03 and C 0.02.",
    "Θ": "The reward that a learner can expect: Σ p_k θ_k.",
    "σ": "How much the actions' mean rewards vary, as weighted by p.",
    "Ensemble": "An ideal learner that always takes the mean step.",
    "Simplex": "The triangle of all p for three actions. At a corner, one action is certain.",
    "φ": "The reward that an action would have earned up to time t. It serves as the evidence, or "
    "log-likelihood, in Bayes' formula.",
    "ψ": "φ less its mean under the first p.",
    "Z": "The partition function Σ p_k(0) exp(φ_k), which makes the probabilities add up to 1.",
    "K": "The Kullback–Leibler divergence, a measure of how far p has moved: "
    "Σ p_k(0) log(p_k(0) / p_k(t)).",
    "Absorbed": "So sure of one action that the learner tries no other again.",
    "Γ": "The chance that a learner with a given p will end up absorbed by a given action.",
    "Absolute expediency": "On average, each trial raises the expected reward.",
    "Reward comparison": "Learning from how far a reward is above or below a running average.",
}
_OF_GEORGEON = {
    "Cycle": "One action and its outcome, which together are an interaction. A success pays 1, "
    "and a failure −1.",
    "AB": "A task in which a switch of action succeeds. The best is A, B, A, B, which earns 1 a "
    "cycle.",
    "AABB": "A task in which the first repeat after a switch succeeds. The best is A, A, B, B, "
    "which earns 0 a cycle.",
    "Mastery": "Earning the best possible from some cycle on.",
    "Policy": "A way of choosing actions.",
    "POMDP": "A partially observable Markov decision process: a world with hidden states, of "
    "which the learner sees only signs.",
    "Embodied program": "A task written as a rule that answers each action with an outcome.",
    "Q-learning": "Learning a Q-value, the reward to be expected from then on, for each action "
    "after each recent history. A greedy learner always takes the action with the highest.",
    "Order": "How many interactions such a history holds.",
    "AOT, OAT": "A history written as actions each followed by its outcome, or as observations "
    "each followed by an action.",
    "history-q": "The paper's Q-learner. In each stage it lengthens the histories that were "
    "ambiguous, which means that they did not tell what would happen.",
    "schema": "Our reading of the authors' constructivist learner, which joins interactions into "
    "ever longer sequences.",
    "schema-planner": "Our own sequence learner, which looks ahead. Its aspiration is the reward "
    "with which it is content.",
    "Quartiles": "The values between which the middle half of the learners lie.",
}


def terms_of(paper: str) -> dict[str, Markup]:
    """Each term of a paper's claims, with its meaning."""
    terms = _OF_ZHANG if paper.startswith("Zhang") else _OF_GEORGEON
    return {term: _with_subscripts(meaning) for term, meaning in terms.items()}


def equations_cited_in(*texts: str) -> dict[int, tuple[str, Markup]]:
    """What each cited equation is, and the equation itself, by its number."""
    numbers = sorted({int(number) for number in re.findall(r"Eq\. (\d+)", " ".join(texts))})
    return {n: (_EQUATIONS[n][0], _with_subscripts(_EQUATIONS[n][1])) for n in numbers}


def equations_of(claim: Claim) -> dict[int, tuple[str, Markup]]:
    """The equations that a claim cites, in its words or in its chart."""
    texts = [claim.claim, claim.published, claim.measured, claim.note]
    if isinstance(claim.figure, Chart):
        texts += [claim.figure.ylabel, *(series.label for series in claim.figure.series)]
    return equations_cited_in(*texts)


def _with_subscripts(text: str) -> Markup:
    return Markup(re.sub(r"_(\w)", r"<sub>\1</sub>", str(escape(text))))
