"""Carries out a program's `.input`, `.output` and `.printsize` directives, as the Datalog engine Soufflé does.

The plain Datalog programs of `mirlog run` get their data and give their results that way, instead of working on IR.
They read and write fact files, which hold one relation each, with a row to a line. This module opens the files and
reports their faults. factreader.py and factwriter.py convert the rows, and factdatabase.py does that for SQLite.
"""

import gzip
import io
import sys
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from ..diagnostics import Error, Report
from ..files import replacing
from ..schema import Schema, Transfer, display
from . import factreader
from .arena import ImageCode
from .factformat import Format, format_of
from .factwriter import FactWriter
from .relations import Columns, Relations

_GZIP_MAGIC = b"\x1f\x8b"


class FactFiles:
    """A program's files, given the folders for its inputs and its outputs.

    With `allow_missing`, a fact file that its folder lacks has no rows, as under souffle's `-w`.
    """

    def __init__(
        self, schema: Schema, machine: ImageCode, facts: str | None, outputs: str | None, allow_missing: bool = False
    ) -> None:
        self._schema, self._machine, self._allow_missing = schema, machine, allow_missing
        self._transfers: list[tuple[Transfer, Format]] = []
        report = Report()
        for transfer in schema.transfers:
            with report:
                folder = facts if transfer.kind == "input" else outputs
                form = format_of(transfer, folder, len(schema.columns[transfer.relation]))
                if not any(t[:2] == transfer[:2] and f == form for t, f in self._transfers):
                    self._transfers.append((transfer, form))
        self._refuse_overwriting(report)
        report.finish()

    def _refuse_overwriting(self, report: Report) -> None:
        """Relations may share a database, under different names, but no other file."""
        written: dict[Path, list[tuple[Transfer, Format]]] = {}
        for transfer, form in self._transfers:
            if transfer.kind != "output" or not form.path:
                continue
            earlier = written.setdefault(form.path.resolve(), [])
            for first, its_form in earlier:
                can_share = form.channel == its_form.channel == "sqlite" and form.name.lower() != its_form.name.lower()
                if first.relation != transfer.relation and not can_share:
                    report.error(transfer.span, f"{form.path} is written twice", (first.span, "and here"))
            earlier.append((transfer, form))

    def supply(self, source: str) -> Iterator[Columns]:
        for transfer, form in self._transfers:
            if transfer.kind == "input" and display(transfer.relation) == source:
                with _blaming(transfer, f"cannot read {form.path or 'the standard input'}"):
                    yield from self._read(transfer, form)

    def _read(self, transfer: Transfer, form: Format) -> Iterator[Columns]:
        types = [self._schema.types[column.type] for column in self._schema.columns[transfer.relation]]
        if form.path and form.channel == "sqlite":
            from . import factdatabase

            yield from factdatabase.read(form.path, form.name, types, self._schema.types)
            return
        if self._allow_missing and form.path and form.path.parent.is_dir() and not form.path.exists():
            return
        with form.path.open("rb") if form.path else io.BufferedReader(io.BytesIO(sys.stdin.buffer.read())) as file:
            data: Any = gzip.GzipFile(fileobj=file) if file.peek().startswith(_GZIP_MAGIC) else file
            yield from factreader.read(data, form, types, self._schema, self._machine)

    def write(self, database: Relations) -> None:
        """Compute all the outputs, and only then write them."""
        outputs = [(transfer, form) for transfer, form in self._transfers if transfer.kind != "input"]
        for transfer, _ in outputs:
            database.compute(transfer.relation)
        writer = FactWriter(database, self._machine)
        for transfer, form in outputs:
            if form.channel == "stdoutprintsize":
                sys.stdout.buffer.write(f"{form.name}\t{database.size(transfer.relation)}\n".encode())
            elif form.path is None:
                self._print(writer, transfer, form)
            else:
                with _blaming(transfer, f"cannot write {form.path}"):
                    form.path.parent.mkdir(parents=True, exist_ok=True)
                    if form.channel == "sqlite":
                        self._write_table(database, transfer, form, form.path)
                    else:
                        self._write_file(writer, transfer, form, form.path)

    def _print(self, writer: FactWriter, transfer: Transfer, form: Format) -> None:
        heading = f"---------------\n{form.name}\n{self._header(transfer, form)}===============\n"
        sys.stdout.buffer.write(heading.encode())
        writer.write(transfer.relation, form, sys.stdout.buffer)
        sys.stdout.buffer.write(b"===============\n")

    def _write_table(self, database: Relations, transfer: Transfer, form: Format, path: Path) -> None:
        from . import factdatabase

        labels = [column.name for column in self._schema.columns[transfer.relation]]
        factdatabase.write(path, form.name, labels, database, transfer.relation, self._sources())

    def _write_file(self, writer: FactWriter, transfer: Transfer, form: Format, path: Path) -> None:
        with ExitStack() as stack:
            stream: Any = stack.enter_context(replacing(path, self._sources()))
            if form.compressed:
                stream = stack.enter_context(gzip.GzipFile("", "wb", fileobj=stream, mtime=0))
            stream.write(self._header(transfer, form).encode())
            writer.write(transfer.relation, form, stream)

    def _sources(self) -> set[str]:
        """The files that rows come from: the fact files, and the program's own."""
        rule_files = {transfer.span.file for transfer, _ in self._transfers}
        inputs = (form for transfer, form in self._transfers if transfer.kind == "input")
        return rule_files | {str(form.path or "/dev/stdin") for form in inputs}

    def _header(self, transfer: Transfer, form: Format) -> str:
        names = (column.name for column in self._schema.columns[transfer.relation])
        return form.delimiter.join(names) + "\n" if form.headers else ""


@contextmanager
def _blaming(transfer: Transfer, failure: str) -> Iterator[None]:
    """Report a fault of a file at its directive."""
    try:
        yield
    except (OSError, EOFError, ValueError, zlib.error) as error:
        raise Error.at(transfer.span, f"{failure}: {getattr(error, 'strerror', None) or error}") from None
