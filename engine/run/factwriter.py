"""Writes a relation as a fact file."""

from array import array
from typing import BinaryIO

from ..native.lines import LENGTH_SHIFT, LONGEST_NUMBER
from . import notation
from .database import Database
from .factreader import Format


class _Texts(bytearray):
    def add(self, text: str) -> int:
        """Append some text, and return its name."""
        start = len(self)
        self.extend(text.encode(errors="surrogateescape"))
        return (len(self) - start) << LENGTH_SHIFT | start


def write(database: Database, relation: str, form: Format, stream: BinaryIO) -> None:
    """Python spells each distinct value of a batch that is not a plain number, and native code does the rest."""
    types = database.types(relation)
    printers = {n: notation.printer(database.values, t, form.quoted) for n, t in enumerate(types) if t.kind != "number"}
    for count, words in database.batches(relation):
        if not types:
            stream.write(b"()\n")
            continue
        texts = _Texts()
        ends = [texts.add(form.delimiter)] * (len(types) - 1) + [texts.add("\n")]
        size = count * len(types) * (LONGEST_NUMBER + len(texts))
        for position, spell in printers.items():
            column = words[position :: len(types)].tolist()
            quote = form.quoted and types[position].kind in ("symbol", "record", "sum")
            with database.blaming(relation):
                names = {word: texts.add(_quoted(spell(word)) if quote else spell(word)) for word in set(column)}
            named = list(map(names.__getitem__, column))
            words[position :: len(types)] = array("q", named)
            size += sum(named) >> LENGTH_SHIFT
        described = [word for position, end in enumerate(ends) for word in (position in printers, end)]
        stream.write(database.lines(words, count, described, bytes(texts), size))


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'
