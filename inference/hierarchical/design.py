"""Who had which conditions: the x and z of θ = low + (high − low) · Φ(x·b + z·σu)."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from ...core import InputError, limits
from ...core.arrays import Array, Floats
from ...core.errors import within
from ...data.ambiguous_restarts import require_no_restart_with
from ...data.choices import Choices
from ..likelihood import Conditions
from .coding import Coded, Coding, as_category_or_number
from .covariates import covariates_of
from .formula import INTERCEPT, Formula

_ROUNDING = 1e-9


@dataclass(frozen=True, eq=False)
class Design:
    """The columns of the two formulas, with a row for each condition of each subject.

    Attributes:
        conditions: The sets of a subject's rows that are alike in x and z.
        effects: The columns of the group's effects, the intercept first.
        varying: The columns of the random effects, which differ between subjects.
        covariates: The table's own columns that they were made from.
    """

    conditions: Conditions
    effects: Coded
    varying: Coded
    covariates: pd.DataFrame

    @classmethod
    def of(
        cls,
        choices: Choices,
        effects: str | None,
        varying: str | None,
        coding: Coding = as_category_or_number,
    ) -> "Design":
        """The design of a table. By default, z has what x needs to change within subjects.

        Raises:
            InputError: A formula cannot be read, a cell is missing, or the design cannot tell
                the effects apart.
        """
        if len(choices.subjects) < 2:
            raise InputError(
                "a hierarchical fit needs two subjects or more, and there is a single one. Leave "
                "out `posterior=`, or check `subject=`."
            )
        with within("`effects=`"):
            of_group = Formula.read("1" if effects is None else effects)
        with within("`varying=`"):
            of_subjects = Formula.read("1" if varying is None else varying)
        columns = covariates_of(
            choices, [*of_group.factors.values(), *of_subjects.factors.values()]
        )
        require_no_restart_with(choices, columns)
        covariates = pd.DataFrame(columns, range(len(choices.action)))
        with within("`effects=`"):
            x = Coded.of(of_group, covariates, coding)
            _require_identified(x.matrix)
        with within("`varying=`"):
            z = Coded.of(of_subjects, covariates, coding)
            _require_identified(z.matrix)
        if varying is None:
            z = x.with_columns(_needed_within(x.matrix, choices.subject))
        return cls.of_rows(choices.subject, x, z, covariates)

    @classmethod
    def of_rows(cls, subject: Array, x: Coded, z: Coded, covariates: pd.DataFrame) -> "Design":
        """The design with these values on each row of a table."""
        keys = [subject, *x.matrix.to_numpy().T, *z.matrix.to_numpy().T]
        of_row = x.matrix.groupby(keys, sort=False).ngroup().to_numpy()
        _, rows = np.unique(of_row, return_index=True)
        by_condition = covariates.iloc[rows].reset_index(drop=True)
        design = cls(Conditions(of_row, subject[rows]), x.at(rows), z.at(rows), by_condition)
        with within("`effects=`"):
            _require_subjects_to_spare(design.x, design.conditions.subject)
        with within("`varying=`"):
            _require_change_within(design.z, design.conditions.subject)
        return design

    @property
    def x(self) -> pd.DataFrame:
        """The design matrix of the group's effects."""
        return self.effects.matrix

    @property
    def z(self) -> pd.DataFrame:
        """The design matrix of the random effects."""
        return self.varying.matrix

    @property
    def n_subjects(self) -> int:
        """The number of subjects."""
        return int(self.conditions.subject[-1]) + 1

    @cached_property
    def x_in_z(self) -> tuple[Floats, Floats]:
        """x = z·w + rest, with one w for each subject, of shape (subjects, z's columns, x's).

        So z·w·b joins a subject's own coefficients. By default there is no rest.
        """
        return _regressed_by_subject(self.x.to_numpy(), self.z.to_numpy(), self.conditions.subject)


def _regressed_by_subject(x: Floats, z: Floats, subject: Array) -> tuple[Floats, Floats]:
    """Each subject's w in x = z·w + rest, by least squares, and the rest."""
    edges = np.flatnonzero(np.diff(subject)) + 1
    parts = zip(np.split(z, edges), np.split(x, edges), strict=True)
    w = np.array([np.linalg.lstsq(own_z, own_x)[0] for own_z, own_x in parts])
    rest = x - np.einsum("cj,cjk->ck", z, w[subject])
    rest[:, np.abs(rest).max(axis=0) < _ROUNDING * np.abs(x).max(axis=0)] = 0
    return w, rest


def _needed_within(x: pd.DataFrame, subject: Array) -> list[str]:
    """The intercept, and each column that those before it cannot express for some subject."""
    is_new = ~x.set_index(subject).reset_index(allow_duplicates=True).duplicated().to_numpy()
    x, subject = x[is_new], subject[is_new]
    needed = [INTERCEPT]
    for name in _changing_within(x, subject):
        _, rest = _regressed_by_subject(x[[name]].to_numpy(), x[needed].to_numpy(), subject)
        if rest.any():
            needed.append(name)
    return needed


def _changing_within(matrix: pd.DataFrame, subject: Array) -> list[str]:
    """The columns that change within some subject. A subject's rows are together."""
    is_same_subject = np.diff(subject) == 0
    changes = np.diff(matrix.to_numpy(), axis=0)[is_same_subject].any(axis=0)
    return list(matrix.columns[changes])


def _require_identified(matrix: pd.DataFrame) -> None:
    """Refuse a column that is a sum of multiples of those before it."""
    if matrix.shape[1] > limits.FORMULA_TERMS:
        raise InputError(f"has {matrix.shape[1]} terms, and the limit is {limits.FORMULA_TERMS}.")
    values = matrix.drop_duplicates().to_numpy()
    values = values / np.maximum(np.abs(values).max(axis=0), _ROUNDING)
    for place, name in enumerate(matrix.columns[1:], start=1):
        weights = np.linalg.lstsq(values[:, :place], values[:, place])[0]
        if np.abs(values[:, :place] @ weights - values[:, place]).max() > _ROUNDING:
            continue
        twins = matrix.columns[:place][np.abs(weights) > _ROUNDING].drop(INTERCEPT, errors="ignore")
        cause = f"follows from {', '.join(twins)}" if len(twins) else "is the same on every row"
        raise InputError(f"the design cannot identify {name}, which {cause}. Leave it out.")


def _require_subjects_to_spare(x: pd.DataFrame, subject: Array) -> None:
    between = x.columns.drop(_changing_within(x, subject))
    if len(between) > subject[-1]:
        raise InputError(
            f"the design cannot identify {between[-1]}: with {subject[-1] + 1} subjects, it cannot "
            "be told from the differences between subjects. Leave it out."
        )


def _require_change_within(z: pd.DataFrame, subject: Array) -> None:
    for name in z.columns.drop([INTERCEPT, *_changing_within(z, subject)]):
        raise InputError(
            f"{name} never changes within a subject, so the design cannot identify each one's own "
            "effect of it. Give it to `effects=` alone."
        )
