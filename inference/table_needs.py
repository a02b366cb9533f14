"""What a side bias and working memory need of a table."""

import numpy as np

from ..core import InputError
from ..data.choices import Choices


def require_one_first_action(choices: Choices) -> None:
    """Refuse a table in which a bias toward the first action would pass for one toward a side."""
    has_sides = choices.origin and choices.origin.layout.side
    if has_sides or not choices.by_subject(choices.on_offer()[:, 0]).all():
        why = "here is not a side" if has_sides else "not every subject had"
        raise InputError(
            f"is toward the first action, '{choices.actions[0]}', which {why}. For a side bias, "
            "code each choice by its side, and give what was where as `stimulus=`.",
            "bias",
        )


def require_set_sizes(choices: Choices) -> None:
    """Refuse set sizes that count no stimuli."""
    assert choices.inputs is not None
    sizes = choices.inputs[:, choices.repertoire.inputs.index("set_size")]
    for row in np.flatnonzero(sizes < 1)[:1]:
        raise InputError(
            f"needs set sizes of 1 or more, but {choices.place(row)} has {sizes[row]:g}."
        )
    if not choices.shown and sizes.max() > 1:
        raise InputError("needs to know which of the set's stimuli was shown. Give `stimulus=`.")
