"""Collections: images that are indexed once, in one file. See docs/collections.md."""

from .adding import Changes
from .database import BadCollectionError
from .handle import Collection, open_corpus
from .snapshot import StaleCollectionWarning

__all__ = ["BadCollectionError", "Changes", "Collection", "StaleCollectionWarning", "open_corpus"]
