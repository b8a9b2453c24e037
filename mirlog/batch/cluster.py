"""Runs the jobs of a batch on a Dask cluster, for `--scheduler`.

The workers need mirlog, but no shared file system, as rules and files travel with the jobs.
"""

import functools
import logging
import pickle
import sys
import threading
import time
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from typing import Any

from ..engine import Error, Misuse, Span
from .jobs import Done, Job, Work, attempt
from .recipe import Recipe, installation

_JOBS_PER_THREAD = 2
"""One runs while the next is on its way."""
_SECONDS_BETWEEN_LOOKS = 2.0

_one_at_a_time = threading.Lock()
"""An evaluation holds Python's lock anyway, and the readers' caches are not made for threads."""


class Cluster:
    def __init__(self, recipe: Recipe, address: str) -> None:
        try:
            import dask
            import distributed
        except ImportError:
            raise Misuse.of("--scheduler", "this needs Dask; install mirlog with its extra 'dask'") from None
        dask.config.set({"distributed.admin.large-graph-warning-threshold": "2GB"})
        log = logging.getLogger("distributed")  # It has tracebacks for what also comes back as an exception.
        log.handlers = [logging.NullHandler()]
        log.propagate = False
        self._dask: Any = distributed
        self._address = address
        self._packed = pickle.dumps((recipe, installation()))
        self._running: dict[Any, tuple[int, Job]] = {}
        self._unsent: list[tuple[int, Done]] = []
        self._threads = -1
        self._looked = -_SECONDS_BETWEEN_LOOKS
        with self._connected("cannot connect to this scheduler"):
            self._client = self._dask.Client(address)

    @contextmanager
    def _connected(self, problem: str = "the connection to this scheduler is lost") -> Iterator[None]:
        try:
            yield
        except (OSError, ValueError, RuntimeError, CancelledError, self._dask.client.ClosedClientError) as error:
            cause = str(error).partition(":\n")[0]
            raise Error.at(Span(self._address), f"{problem}: {cause}") from None

    def _thread_count(self) -> int:
        """The cluster's threads. Workers may come and go."""
        if time.monotonic() - self._looked >= _SECONDS_BETWEEN_LOOKS:
            with self._connected():
                threads = sum(self._client.nthreads().values())
            if self._threads and not threads:
                print(f"{self._address}: note: waiting for a worker to join", file=sys.stderr)
            self._threads = threads
            self._looked = time.monotonic()
        return self._threads

    def has_room(self) -> bool:
        return len(self._running) < _JOBS_PER_THREAD * max(1, self._thread_count())

    def submit(self, number: int, job: Job) -> None:
        try:
            loaded = job._replace(data=job.load())
        except Error as error:
            self._unsent.append((number, Done(messages=error.diagnostics, failed=True)))
            return
        with self._connected():
            self._running[self._client.submit(perform, self._packed, *loaded, pure=False)] = number, job

    def collect(self) -> list[tuple[int, Done]]:
        finished = self._unsent
        self._unsent = []
        if not finished:
            with self._connected():
                try:
                    ready = self._dask.wait(list(self._running), _SECONDS_BETWEEN_LOOKS, "FIRST_COMPLETED").done
                except TimeoutError:
                    ready = ()
                finished = list(filter(None, map(self._fetch, ready)))
            self._thread_count()
        return finished

    def _fetch(self, future: Any) -> tuple[int, Done] | None:
        """Dask gives a dead worker's jobs to the others, until one job has seen too many deaths."""
        number, job = self._running[future]
        if future.status != "error":
            try:
                done = future.result(_SECONDS_BETWEEN_LOOKS * 5)
            except TimeoutError:  # The result died with its worker, and is being computed again.
                return None
        elif isinstance(error := future.exception(), self._dask.KilledWorker):
            done = Done.failure(job, "every worker that was given this file died")
        elif isinstance(error, Error):
            raise error
        else:
            raise Error.at(Span(self._address), f"a worker cannot run mirlog; is it installed there? {error!r}")
        del self._running[future]
        future.release()
        return number, done

    def close(self) -> None:
        self._client.close()


def perform(packed: bytes, source: str, target: str | None, data: bytes) -> Done:
    with _one_at_a_time:
        return attempt(_work(packed), Job(source, target, data))


@functools.lru_cache(4)
def _work(packed: bytes) -> Work:
    return Recipe.rebuild(*pickle.loads(packed))
