"""What means the same in every panel: the colours of the picked organism and of theory."""

from numpy.typing import ArrayLike

from ...style import GREEN, VERMILION, WINE
from ..scene import Layer
from ..watch import Watch

PICKED = VERMILION
BAYES = WINE
PREDICTED = GREEN


def picked_label(watch: Watch) -> str:
    """The picked organism's name in a legend."""
    return f"Organism {watch.number}"


def picked_ring(watch: Watch, x: ArrayLike, y: ArrayLike) -> Layer:
    """A ring round the picked organism."""
    return Layer("ring", x, y, PICKED, 7, picked_label(watch))
