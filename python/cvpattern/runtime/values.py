"""Large values that a task calls for, so that they need not travel with it."""

from abc import ABC, abstractmethod


class Held[T]:
    """A value in this process."""

    def __init__(self, value: T) -> None:
        self.value = value

    def __call__(self) -> T:
        return self.value


class Bulky[T](Held[T]):
    """In the answer of a task that keeps, it stays where it was made. ``key`` names its content."""

    def __init__(self, value: T, key: bytes) -> None:
        super().__init__(value)
        self.key = key


class Stored[T](ABC):
    """A value in a file. A worker reads it there if it can, and is sent it otherwise."""

    __slots__ = ()

    @abstractmethod
    def __call__(self) -> T:
        """On a worker that cannot read it, this raises OutOfReachError."""


class OutOfReachError(OSError):
    """A worker could not get a value by itself. The same runner will do better the next time."""
