"""The tables of a recovery."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from ...core.arrays import Floats

_RECOVERY_COLUMNS = ["rule", "parameter", "subject", "true", "fitted", "low", "high"]


def beside(fits: pd.DataFrame, truth: Mapping[str, Floats], name: str) -> pd.DataFrame:
    """One parameter's fitted values beside the true ones, for the subjects who have one."""
    columns = {
        "rule": fits["rule"],
        "parameter": name,
        "subject": fits["subject"],
        "true": truth[name],
        "fitted": fits[name],
        "low": fits[f"{name}_low"],
        "high": fits[f"{name}_high"],
    }
    return pd.DataFrame(columns).dropna(subset="fitted")


def effects_beside(effects: pd.DataFrame, true: Floats) -> pd.DataFrame:
    """One rule's fitted effects and spreads, beside the true ones."""
    columns = ["rule", "parameter", "term", "true", "fitted", "low", "high", "warning"]
    return effects.assign(true=true, fitted=effects["mean"])[columns]


def recovery_table(parts: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """recovery.csv, from what `beside` gave."""
    table = pd.concat(parts) if parts else pd.DataFrame(columns=_RECOVERY_COLUMNS)
    return table.sort_values(["rule", "parameter"], kind="stable", ignore_index=True)


def confusion_tables(shares: pd.Series) -> dict[str, pd.DataFrame]:
    """P(best fit | simulated), and by Bayes' rule its inversion, P(simulated | best fit).

    The inversion takes the rules to be equally likely beforehand. It is empty for a rule that
    never wins.

    Args:
        shares: The share of each simulated rule's subjects that each fitted rule wins.
    """
    confusion = shares.rename("share")
    inversion = confusion / confusion.groupby("fitted").transform("sum")
    return {"confusion": confusion.reset_index(), "inversion": inversion.reset_index()}


def recovery_summary(recovery: pd.DataFrame) -> pd.DataFrame:
    """How each parameter's fitted values go with the true ones, and how often intervals cover."""
    rows = []
    for (rule, name), part in recovery.groupby(["rule", "parameter"]):
        varies = min(part["true"].nunique(), part["fitted"].nunique()) > 1
        correlation = part["true"].corr(part["fitted"], method="spearman") if varies else np.nan
        median_error = (part["fitted"] - part["true"]).median()
        coverage = part["true"].between(part["low"], part["high"]).mean()
        rows.append((rule, name, correlation, median_error, coverage))
    columns = ["rule", "parameter", "rank_correlation", "median_error", "coverage"]
    return pd.DataFrame(rows, columns=columns)
