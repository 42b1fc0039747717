"""A set of images to search, whether files or a collection, and the reading of one."""

from .files import FileCorpus
from .opposing import Opposing
from .protocol import Corpus, Entry, Indexed, OutdatedError, retrying

__all__ = ["Corpus", "Entry", "FileCorpus", "Indexed", "Opposing", "OutdatedError", "retrying"]
