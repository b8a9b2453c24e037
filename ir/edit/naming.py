"""Chooses names for the registers and blocks that a round of edits makes with `new Reg(...)` and `new Block(...)`.

A name is a stem, such as `%bb.` or `%Flow`, and a number. This module sorts the new things, so that their names do not
depend on the order in which rules have fired, and rules/edit/naming.dl numbers them.
"""

from collections import Counter
from operator import itemgetter
from typing import Any

from ..errors import Malformed
from ..tokens import Cache
from .deciding import Decision
from .evaluation import as_columns
from .names import Spellings, new_registers
from .writer import Writer


def name_new_things(decision: Decision, writer: Writer) -> Spellings:
    requests, keys, facts = decision.requests, decision.keys, decision.inputs
    uses = {(facts.index.block_function[home], block): 0 for block, home in requests.homes.items()}
    for batch in requests.batches:
        for kind, column in zip(batch.kinds, batch.columns, strict=True):
            found = new_registers(keys, kind, column, requests.functions_in(batch))
            uses.update(dict.fromkeys(found, batch.requests.start))
    if not uses:
        return Spellings(requests, keys, {})

    stems = Cache[tuple[str, Any], str](lambda made: writer.stem(*made))
    ordered = sorted(uses, key=lambda use: keys.naming_order(use[1]))
    rows = []
    for rank, (function, key) in enumerate(ordered):
        row = keys.rows[key]
        try:
            rows.append((function, stems[row[0].made, _hint(row)], key, rank))
        except Malformed as error:
            requests.refuse(uses[function, key], error.message)
    series = Counter(map(itemgetter(0, 1), rows))
    free = [(number, stem, writer.first_free(facts.functions[number], stem)) for number, stem in series]
    decision.suppliers |= {"new_thing": lambda: as_columns(rows), "first_free": lambda: as_columns(free)}

    names = {(function, key): name for function, key, name in decision.rows("new_name")}
    in_order = list(map(names.__getitem__, ordered))
    functions = [facts.functions[number] for number, _ in ordered]
    writer.announce(in_order, functions)
    for (number, stem), count in series.items():
        writer.take(facts.functions[number], stem, count)
    if writer.lines.form == "mir":
        for owner, name, (_, key) in zip(functions, in_order, ordered, strict=True):
            if keys.rows[key][0].made == "Reg":
                writer.note_register(owner, name, _hint(keys.rows[key]))
    return Spellings(requests, keys, names)


def _hint(row: tuple[Any, ...]) -> Any:
    """The first of the values that a new thing is named with, if there is any."""
    return row[1] if len(row) > 1 else None
