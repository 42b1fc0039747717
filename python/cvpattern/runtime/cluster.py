"""Running the work on a Dask cluster. docs/cluster.md says how to start one.

Every task carries its inputs or names the tasks that made them, and nothing is scattered, so the
scheduler can repeat whatever a lost worker held.
Inputs travel as pickled bytes, which Dask neither searches nor hashes.
"""

import io
import pickle
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from dataclasses import dataclass
from operator import getitem
from typing import Any, cast

import cv2

from .. import __version__
from .._util.settings import library_settings
from .._util.warnings import warn
from .threads import Progress, Runner
from .values import Bulky, Held, OutOfReachError, Stored

try:
    import dask.config
    from distributed import Client, Future, KilledWorker
except ImportError as error:
    raise ImportError(
        'a cluster needs the dask extra: run `pip install distributed`, or `pip install ".[dask]"` '
        "in the clone of cvpattern"
    ) from error


_VERSIONS = f"cvpattern {__version__} with OpenCV {cv2.__version__}"
_CONNECT_SECONDS = 10
_MOST_AT_ONCE = 512  # each has a thread of the client waiting for it
_LIGHT = b""  # among what a task keeps, the key of the rest of its answer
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
        threads_of = self._client.nthreads()
        self._homes = sorted(threads_of) or [None]
        self.places, self.threads_per_task = len(self._homes), 1
        self.tasks_at_once = min(1 + sum(threads_of.values()), _MOST_AT_ONCE)
        self._sends_stored = False  # until a worker fails to read something by itself

    @property
    def local(self) -> Runner:
        return Runner(self.threads, self.progress)

    def later[R](
        self, function: Callable[..., R], *arguments: object, place: int | None = None
    ) -> _Remote[R]:
        """A task prefers its place, and runs elsewhere if that worker is lost."""
        packer = _TaskPacker(self._sends_stored)
        task = packer.packed((function, arguments))
        home = None if place is None else self._homes[place]
        return _Remote(self, self._submit(_call, task, _VERSIONS, *packer.inputs, home=home))

    def _run[T, R](self, function: Callable[[T], R], tasks: Iterable[T], keep: bool) -> Iterator[R]:
        shared = self.later(Held(function))
        ahead = 4 * max(1, sum(self._client.nthreads().values()))
        running: deque[Callable[[], R]] = deque()
        try:
            for task in tasks:
                running.append(
                    self._keeping(shared, task) if keep else self.later(_apply, shared, task)
                )
                if len(running) > ahead:
                    yield running.popleft()()
            while running:
                yield running.popleft()()
        finally:
            running.clear()  # the scheduler drops tasks whose futures are gone

    def _keeping[T, R](self, function: Callable[[], Callable[[T], R]], task: T) -> Callable[[], R]:
        kept = self.later(_apply_and_keep, function, task).future
        light = self._submit(getitem, kept, _LIGHT)
        return lambda: cast(R, _unpacked(self._result(light), lambda key: _Remote(self, kept, key)))

    def _submit(
        self, function: Callable[..., Any], *inputs: object, home: str | None = None
    ) -> Any:
        placement = {"workers": [home], "allow_other_workers": True} if home else {}
        # Dask's advice against large tasks is to scatter, and scattered data dies with its worker.
        quiet = {"distributed.admin.large-graph-warning-threshold": "1TB"}
        with _CONFIG_LOCK, dask.config.set(quiet):
            return self._client.submit(function, *inputs, pure=False, **placement)

    def _result[R](self, future: Future[R]) -> R:
        try:
            return future.result()
        except OutOfReachError:
            self._sends_stored = True
            raise
        except KilledWorker as error:
            raise OSError(f"workers keep dying, perhaps for lack of memory: {error}") from error
        except CancelledError as error:
            raise ConnectionError(f"the cluster dropped the work: {error}") from error


@dataclass(frozen=True, eq=False)
class _Remote[T]:
    """The answer of a task or, with a key, a bulky value that it has kept."""

    runner: ClusterRunner
    future: Any
    key: bytes | None = None

    def __call__(self) -> T:
        own = self.runner._submit(_value, self.future, self.key) if self.key else self.future
        return cast(T, self.runner._result(own))


class _Packer(pickle.Pickler):
    def __init__(self) -> None:
        super().__init__(file := io.BytesIO(), pickle.HIGHEST_PROTOCOL)
        self._file = file

    def packed(self, value: object) -> bytes:
        self.dump(value)
        return self._file.getvalue()


class _TaskPacker(_Packer):
    """Leaves out what lies on workers, and lists the tasks that have it."""

    def __init__(self, sends_stored: bool) -> None:
        super().__init__()
        self._sends_stored = sends_stored
        self.inputs: dict[Any, int] = {}

    def persistent_id(self, value: object) -> tuple[int, bytes | None] | None:
        if isinstance(value, _Remote):
            return self.inputs.setdefault(value.future, len(self.inputs)), value.key
        return None

    def reducer_override(self, value: object) -> Any:
        if self._sends_stored and isinstance(value, Stored):
            return Held, (value(),)
        return NotImplemented


class _AnswerPacker(_Packer):
    """Leaves out what is bulky."""

    def __init__(self) -> None:
        super().__init__()
        self.kept: dict[bytes, object] = {}

    def persistent_id(self, value: object) -> bytes | None:
        if isinstance(value, Bulky):
            self.kept[value.key] = value()
            return value.key
        return None


def _unpacked(packed: bytes, left_out: Callable[[Any], object]) -> Any:
    class Unpacker(pickle.Unpickler):
        def persistent_load(self, name: Any) -> object:
            return left_out(name)

    return Unpacker(io.BytesIO(packed)).load()


def _call(task: bytes, versions: str, *inputs: Any) -> Any:
    if versions != _VERSIONS:
        raise OSError(f"a worker has {_VERSIONS}, but this process has {versions}")
    function, arguments = _unpacked(task, lambda name: Held(_value(inputs[name[0]], name[1])))
    with library_settings():
        return function(*arguments)


def _apply[T, R](function: Callable[[], Callable[[T], R]], task: T) -> R:
    return function()(task)


def _apply_and_keep[T, R](function: Callable[[], Callable[[T], R]], task: T) -> dict[bytes, object]:
    packer = _AnswerPacker()
    light = packer.packed(_apply(function, task))
    return packer.kept | {_LIGHT: light}


def _value(answer: Any, key: bytes | None) -> Any:
    if key is None:
        return answer
    if key not in answer:  # the task was repeated, after its worker was lost
        raise OutOfReachError("a worker was lost, and an image that it had read has changed since")
    return answer[key]
