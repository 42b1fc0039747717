"""Local features: a user's own, their extraction, and the pictures that the default method sees."""

from .model import Features

__all__ = ["Features"]
