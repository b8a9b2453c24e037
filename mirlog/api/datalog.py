"""The public class `Datalog`, which runs plain Datalog with no IR, as `mirlog run` does.

A Datalog program is a set of rules that compute tables, called relations, from other tables. Here the caller gives the
input tables, from Python or in files, so mirlog's engine can also serve for problems that have nothing to do with LLVM.
"""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from ..engine import FactFiles, Facts, Functor, Limits, Program, Relations, Source, StrPath
from ..language import Settings, check_settings, plain_request


class Datalog:
    """A program, compiled. A string is its text, as is `text`, and a path its file. It runs on up to `jobs` threads.

    `include_dirs` and `macros` are for its includes and its preprocessor.
    """

    def __init__(
        self,
        program: str | os.PathLike[str] | None = None,
        *,
        text: str | None = None,
        settings: Settings | None = None,
        functors: Mapping[str, Functor] | None = None,
        limits: Limits | None = None,
        jobs: int = 1,
        include_dirs: Iterable[StrPath] = (),
        macros: Mapping[str, object] | None = None,
    ) -> None:
        if text is not None and program is None:
            program = text
        elif text is not None or not isinstance(program, str | os.PathLike):
            raise TypeError("give one program: its text as a str, or its file as a Path")
        if jobs < 1:
            raise ValueError(f"jobs is {jobs}, but must be at least 1")
        self._functors = dict(functors or {})
        self._limits = limits or Limits()
        request = plain_request(program, settings, include_dirs, macros)
        self._program = Program(request.defining(self._functors))
        self._jobs = jobs
        self.warnings = list(self._program.warnings)
        check_settings(settings, [self._program])

    def run(self, facts: Facts | None = None) -> dict[str, set[tuple[Any, ...]]]:
        """The rows of the `.output` relations, given those of the `.input` relations. No file is touched."""
        from .arguments import listed_facts  # That module loads the readers of IR, which `mirlog run` does without.

        outputs = [transfer.relation for transfer in self._program.schema.transfers if transfer.kind != "input"]
        with self._evaluate(listed_facts(facts, [self._program])) as database:
            return {name.rpartition("::")[2]: set(database.rows(name)) for name in outputs}

    def run_files(
        self, facts: StrPath | None = None, outputs: StrPath | None = None, *, allow_missing: bool = False
    ) -> None:
        """Read and write fact files in two folders, as Soufflé does. `outputs` may be `-`, for standard output.

        A folder that is not given is the one that a `.pragma` names, or else the current one. With `allow_missing`, a
        fact file that does not exist has no rows.
        """
        fact_folder = None if facts is None else os.fspath(facts)
        output_folder = None if outputs is None else os.fspath(outputs)
        machine = self._program.loaded.machine
        files = FactFiles(self._program.schema, machine, fact_folder, output_folder, allow_missing)
        with self._evaluate(files.supply) as database:
            files.write(database)

    @contextmanager
    def _evaluate(self, facts: Facts | Source) -> Iterator[Relations]:
        with self._program.evaluate(facts, self._functors, self._limits) as database, database.threads(self._jobs):
            yield database
