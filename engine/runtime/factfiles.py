"""`.input`, `.output` and `.printsize`: Soufflé's fact files."""

import io
import re
import sys
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from ..diagnostics import Error, Report, plural
from ..files import replacing
from ..schema import Schema, Transfer, display
from . import factreader
from .arena import Machine
from .factreader import Format
from .factwriter import Writer
from .relations import Columns, Relations

_OPTIONS = {
    "input": {"IO", "filename", "delimiter", "headers", "columns", "rfc4180", "compress"},
    "output": {"IO", "filename", "delimiter", "headers", "rfc4180", "compress"},
    "printsize": set(),
}
_CHANNELS = {"input": ("file", "stdin"), "output": ("file", "stdout"), "printsize": ("file",)}


def _format(transfer: Transfer, folder: Path | None, arity: int) -> Format:
    kind, relation, options, span = transfer
    for key in options.keys() - _OPTIONS[kind]:
        raise Error.at(span, f"the option '{key}' of .{kind} is not supported")
    if options.get("IO", "file") not in _CHANNELS[kind]:
        raise Error.at(span, f"IO={options['IO']} is not supported; use {' or '.join(_CHANNELS[kind])}")
    for key in ("headers", "rfc4180", "compress"):
        if options.get(key, "true") not in ("true", "false"):
            raise Error.at(span, f"the option '{key}' is true or false")
    headers, quoted, compressed = (options.get(key) == "true" for key in ("headers", "rfc4180", "compress"))
    headers = headers or (not folder and "headers" not in options)
    name = display(relation) + (".facts" if kind == "input" else ".csv.gz" if compressed else ".csv")
    path = folder / options.get("filename", name) if folder and options.get("IO", "file") == "file" else None
    delimiter = options.get("delimiter", "," if quoted else "\t").replace("\\t", "\t")
    if not delimiter or (quoted and (len(delimiter) > 1 or delimiter in '"\r\n')):
        raise Error.at(span, "the delimiter must not be empty, and with rfc4180 is one character other than a quote")
    columns = options["columns"].split(":") if "columns" in options else list(map(str, range(arity)))
    if len(columns) != arity or not all(re.fullmatch(r"[0-9]{1,6}", column) for column in columns):
        raise Error.at(span, f"the option 'columns' lists {plural(arity, 'position')}, from 0, with ':' between")
    return Format(path, delimiter, headers, quoted, compressed, list(map(int, columns)))


class FactFiles:
    """A program's files. Without an output folder, everything goes to standard output."""

    def __init__(self, schema: Schema, machine: Machine, facts: Path, outputs: Path | None) -> None:
        self._schema, self._machine = schema, machine
        self._transfers: list[tuple[Transfer, Format]] = []
        report = Report()
        written: dict[Path, Transfer] = {}
        for transfer in schema.transfers:
            with report:
                folder = facts if transfer.kind == "input" else outputs
                form = _format(transfer, folder, len(schema.columns[transfer.relation]))
                if transfer.kind == "output" and form.path:
                    first = written.setdefault(form.path.resolve(), transfer)
                    if first.relation != transfer.relation:
                        raise Error.at(transfer.span, f"{form.path} is written twice", (first.span, "and here"))
                if not any(t[:2] == transfer[:2] and f == form for t, f in self._transfers):
                    self._transfers.append((transfer, form))
        report.finish()

    def supply(self, source: str) -> Iterator[Columns]:
        for transfer, form in self._transfers:
            if transfer.kind == "input" and display(transfer.relation) == source:
                yield from self._read(transfer, form)

    def _read(self, transfer: Transfer, form: Format) -> Iterator[Columns]:
        import gzip
        import zlib

        types = [self._schema.types[column.type] for column in self._schema.columns[transfer.relation]]
        try:
            with form.path.open("rb") if form.path else io.BytesIO(sys.stdin.buffer.read()) as file:
                is_gzip = form.compressed or (form.path and form.path.suffix == ".gz")
                data: Any = gzip.GzipFile(fileobj=file) if is_gzip else file
                yield from factreader.read(data, form, types, self._schema, self._machine)
        except (OSError, EOFError, ValueError, zlib.error) as error:
            raise Error.at(
                transfer.span, f"cannot read {form.path}: {getattr(error, 'strerror', 0) or error}"
            ) from None

    def write(self, database: Relations) -> None:
        """Compute all the outputs, and only then write them."""
        outputs = [(transfer, form) for transfer, form in self._transfers if transfer.kind != "input"]
        for transfer, _ in outputs:
            database.compute(transfer.relation)
        writer = Writer(database, self._machine)
        for transfer, form in outputs:
            name = display(transfer.relation)
            if transfer.kind == "printsize":
                sys.stdout.buffer.write(f"{name}\t{database.size(transfer.relation)}\n".encode())
            elif form.path is None:
                sys.stdout.buffer.write(
                    f"---------------\n{name}\n{self._header(transfer, form)}===============\n".encode()
                )
                writer.write(transfer.relation, form, sys.stdout.buffer)
                sys.stdout.buffer.write(b"===============\n")
            else:
                self._write_file(writer, transfer, form, form.path)

    def _write_file(self, writer: Writer, transfer: Transfer, form: Format, path: Path) -> None:
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with ExitStack() as stack:
                stream: Any = stack.enter_context(replacing(path, self._sources()))
                if form.compressed:
                    import gzip

                    stream = stack.enter_context(gzip.GzipFile("", "wb", fileobj=stream, mtime=0))
                stream.write(self._header(transfer, form).encode())
                writer.write(transfer.relation, form, stream)
        except (OSError, ValueError) as error:
            raise Error.at(transfer.span, f"cannot write {path}: {getattr(error, 'strerror', 0) or error}") from None

    def _sources(self) -> set[str]:
        """The files that rows come from: the fact files, and the program's own."""
        rule_files = {transfer.span.file for transfer, _ in self._transfers}
        inputs = (form for transfer, form in self._transfers if transfer.kind == "input")
        return rule_files | {str(form.path or "/dev/stdin") for form in inputs}

    def _header(self, transfer: Transfer, form: Format) -> str:
        names = (column.name for column in self._schema.columns[transfer.relation])
        return form.delimiter.join(names) + "\n" if form.headers else ""
