"""The stages of Yuan et al.'s method that follow the co-sets. docs/yuan.md shows their use."""

from .methods.pruning import Fusion, fuse, group_scores, prune, prune_rounds, spatial_groups

__all__ = ["Fusion", "fuse", "group_scores", "prune", "prune_rounds", "spatial_groups"]
