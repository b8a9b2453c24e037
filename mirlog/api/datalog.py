"""Plain Datalog, with no IR."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ..engine import FactFiles, Facts, Functor, Limits, Program, Relations, Source
from ..language import Settings, check_settings, plain_request


class Datalog:
    """A program, compiled. A string is its text, and a path its file. It runs on up to `jobs` threads."""

    def __init__(
        self,
        program: str | os.PathLike[str],
        *,
        settings: Settings | None = None,
        functors: Mapping[str, Functor] | None = None,
        limits: Limits | None = None,
        jobs: int = 1,
    ) -> None:
        if jobs < 1:
            raise ValueError(f"jobs is {jobs}, but must be at least 1")
        self._program = Program(plain_request(program, settings))
        self._functors, self._limits = dict(functors or {}), limits or Limits()
        self._jobs = jobs
        self.warnings = list(self._program.warnings)
        check_settings(settings, [self._program])

    def run(self, facts: Facts | None = None) -> dict[str, set[tuple[Any, ...]]]:
        """The rows of the `.output` relations, given those of the `.input` relations. No file is touched."""
        outputs = [transfer.relation for transfer in self._program.schema.transfers if transfer.kind != "input"]
        with self._evaluate(facts or {}) as database:
            return {name.rpartition("::")[2]: set(database.rows(name)) for name in outputs}

    def run_files(self, facts: str | os.PathLike[str] = ".", outputs: str | os.PathLike[str] = ".") -> None:
        """Read and write fact files in two folders, as Soufflé does. `outputs` may be `-`, for standard output."""
        folder = None if outputs == "-" else Path(outputs)
        files = FactFiles(self._program.schema, self._program.loaded.machine, Path(facts), folder)
        with self._evaluate(files.supply) as database:
            files.write(database)

    @contextmanager
    def _evaluate(self, facts: Facts | Source) -> Iterator[Relations]:
        with self._program.evaluate(facts, self._functors, self._limits) as database, database.threads(self._jobs):
            yield database
