"""Runs the jobs of a batch in forked processes on this machine, which inherit the compiled rules.

A batch is one command's run over many files, and a job is its work on one of them. runner.py uses these processes
unless there is just one file, or a cluster is given. Each has one job at a time, so it is known which file a dead one
was working on.
"""

import gc
import multiprocessing
import os
import signal
import socket
from collections.abc import Iterable
from contextlib import suppress
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from typing import cast

from ..llvm import ending
from .jobs import Done, Job, Work, attempt


class Processes:
    def __init__(self, work: Work, count: int) -> None:
        self._work = work
        self._count = count
        self._processes: dict[Connection, BaseProcess] = {}
        self._busy: dict[Connection, tuple[int, Job]] = {}

    def has_room(self) -> bool:
        return len(self._busy) < self._count

    def submit(self, number: int, job: Job) -> None:
        idle = (pipe for pipe, process in self._processes.items() if pipe not in self._busy and process.is_alive())
        pipe = next(idle, None) or self._start()
        self._busy[pipe] = number, job
        with suppress(ConnectionError):  # `collect` finds it dead.
            pipe.send(job)

    def _start(self) -> Connection:
        context = multiprocessing.get_context("fork")  # The worker inherits the compiled rules.
        ours, theirs = context.Pipe()
        process = context.Process(target=_serve, args=(self._work, theirs, [ours, *self._processes]), daemon=True)
        process.start()
        theirs.close()
        self._processes[ours] = process
        return ours

    def collect(self) -> list[tuple[int, Done]]:
        ready = wait(list(self._busy))
        return [self._receive(pipe) for pipe in list(self._busy) if pipe in ready]

    def _receive(self, pipe: Connection) -> tuple[int, Done]:
        number, job = self._busy.pop(pipe)
        try:
            return number, _answered(pipe)
        except (EOFError, OSError):
            pipe.close()
            process = self._processes.pop(pipe)
            process.join()
            return number, Done.failure(job, f"the worker process died on this file ({ending(process.exitcode or 0)})")

    def close(self) -> None:
        for pipe, process in self._processes.items():
            process.kill()
            process.join()
            pipe.close()


def _serve(work: Work, pipe: Connection, inherited: Iterable[Connection]) -> None:
    for other in inherited:  # Now the pipe ends when the main process does, however it dies.
        other.close()
    gc.disable()
    gc.freeze()  # The collector need never look at what the worker has inherited.
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # The main process reports the interruption.
    with suppress(EOFError, ConnectionError):
        while True:
            _answer(pipe, attempt(work, pipe.recv()))
            gc.collect(0)  # This looks only at what is left of that file.


def _answer(pipe: Connection, done: Done) -> None:
    """The content may have many megabytes. It follows the rest as it is, so that neither side has to copy it."""
    pipe.send((done._replace(content=None), None if done.content is None else len(done.content)))
    if done.content:
        with socket.socket(fileno=os.dup(pipe.fileno())) as stream:
            stream.sendall(done.content)


def _answered(pipe: Connection) -> Done:
    done, size = pipe.recv()
    if size is None:
        return cast(Done, done)
    with socket.socket(fileno=os.dup(pipe.fileno())) as stream, stream.makefile("rb") as file:
        content = file.read(size)
    if len(content) < size:
        raise EOFError
    return cast(Done, done._replace(content=content))
