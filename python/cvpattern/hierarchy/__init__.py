"""Hierarchical clustering of asymmetric networks, of images or of anything else."""

from ._clustering import METHODS, linkage, ultrametric
from ._cuts import Cut, robust_cut, widest_gap_cut
from ._dioid import dioid_power, dioid_product
from ._forsyth import forsyth

__all__ = [
    "METHODS",
    "Cut",
    "dioid_power",
    "dioid_product",
    "forsyth",
    "linkage",
    "robust_cut",
    "ultrametric",
    "widest_gap_cut",
]
