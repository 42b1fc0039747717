"""Running the work on a Dask cluster. docs/cluster.md says how to start one.

Every task carries its inputs, and nothing is scattered, so the scheduler can repeat whatever a
lost worker held. Inputs travel as pickled bytes, which Dask neither searches nor hashes.
"""

import pickle
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from functools import partial, reduce
from itertools import cycle
from typing import Any, Generic, TypeVar, cast

import cv2

from .. import __version__
from .._util.settings import library_settings
from .._util.warnings import warn
from .threads import Parts, Progress, Runner

try:
    import dask.config
    from distributed import Client, Future, KilledWorker
except ImportError as error:
    raise ImportError(
        'a cluster needs the dask extra: run `pip install distributed`, or `pip install ".[dask]"` '
        "in the clone of cvpattern"
    ) from error

T = TypeVar("T")
R = TypeVar("R")

_VERSIONS = f"cvpattern {__version__} with OpenCV {cv2.__version__}"
_CONNECT_SECONDS = 10
_CONFIG_LOCK = threading.Lock()  # Dask has one configuration for all threads


@contextmanager
def connected(address: str) -> Iterator[Client]:
    """A client of the scheduler at ``address``."""
    if not address.strip():  # Dask would start a cluster of its own
        raise ValueError("the scheduler's address is empty")
    with Client(address, timeout=_CONNECT_SECONDS, set_as_default=False) as client:  # type: ignore[no-untyped-call]
        yield client


class ClusterRunner(Runner):
    """Runs tasks on the workers of a Dask client."""

    def __init__(self, client: Client, threads: int | None, progress: Progress | None) -> None:
        if not isinstance(client, Client):
            raise TypeError(f"client must be a distributed.Client, not {client!r}")
        super().__init__(threads, progress)
        self._client = cast(Any, client)  # most of Dask has no types
        if not self._client.nthreads():
            warn("the cluster has no workers yet; waiting for one")
            self._client.wait_for_workers(1)
        threads_of = list(self._client.nthreads().values()) or [1]
        self.places = len(threads_of)
        self.threads_per_part = -(-min(threads_of) // self.threads)

    @property
    def local(self) -> Runner:
        return Runner(self.threads, self.progress)

    def keep(self, makers: Sequence[Callable[[], T]]) -> Parts[T]:
        return _RemoteParts(self._client, makers)

    def _run(self, function: Callable[[T], R], tasks: Iterable[T]) -> Iterator[R]:
        shared = _submit(self._client, _Held, pickle.dumps(partial(_same, function)))
        ahead = 4 * max(1, sum(self._client.nthreads().values()))
        running: deque[Future[R]] = deque()
        try:
            for task in tasks:
                running.append(_submit(self._client, _call, shared, pickle.dumps(task), _VERSIONS))
                if len(running) > ahead:
                    yield _result(running.popleft())
            while running:
                yield _result(running.popleft())
        finally:
            running.clear()  # the scheduler drops tasks whose futures are gone


class _RemoteParts(Parts[T]):
    """Each part prefers a worker of its own, and is made again elsewhere if that one is lost."""

    def __init__(self, client: Any, makers: Sequence[Callable[[], T]]) -> None:
        self._client = client
        homes = cycle(sorted(client.nthreads()) or [None])
        self._held = [
            (_submit(client, _Held, pickle.dumps(make), home=home), home)
            for make, home in zip(makers, homes, strict=False)
        ]

    def ask(self, question: Callable[[T], R], merge: Callable[[R, R], R]) -> R:
        # Sent once: the workers fetch it from each other.
        asked = _submit(self._client, _Held, pickle.dumps(partial(_same, question)))
        answers = [_submit(self._client, _ask, asked, part, home=home) for part, home in self._held]
        merged: Future[R] = _submit(self._client, partial(reduce, merge), answers)
        return _result(merged)


class _Held(Generic[T]):
    """An object on a worker. It moves as its recipe, so it need not be picklable itself."""

    def __init__(self, recipe: bytes) -> None:
        self._recipe = recipe
        self.value: T = pickle.loads(recipe)()

    def __reduce__(self) -> tuple[Any, ...]:
        return _Held, (self._recipe,)

    def __sizeof__(self) -> int:
        """Tells Dask what it would cost to move."""
        return 2 * len(self._recipe)


def _same(value: T) -> T:
    return value


def _call(function: _Held[Callable[[Any], R]], task: bytes, versions: str) -> R:
    if versions != _VERSIONS:
        raise OSError(f"a worker has {_VERSIONS}, but this process has {versions}")
    with library_settings():
        return function.value(pickle.loads(task))


def _ask(question: _Held[Callable[[T], R]], part: _Held[T]) -> R:
    return question.value(part.value)


def _submit(
    client: Any, function: Callable[..., Any], *inputs: object, home: str | None = None
) -> Any:
    placement = {"workers": [home], "allow_other_workers": True} if home else {}
    # Dask's advice against large tasks is to scatter, and scattered data dies with its worker.
    with _CONFIG_LOCK, dask.config.set({"distributed.admin.large-graph-warning-threshold": "1TB"}):
        return client.submit(function, *inputs, pure=False, **placement)


def _result(future: "Future[R]") -> R:
    try:
        return future.result()
    except KilledWorker as error:
        raise OSError(f"workers keep dying, perhaps for lack of memory: {error}") from error
    except CancelledError as error:
        raise ConnectionError(f"the cluster dropped the work: {error}") from error
