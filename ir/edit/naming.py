"""Has rules/edit/naming.dl name the new registers and blocks of a round."""

from collections import Counter
from typing import Any

from ..errors import Malformed
from ..tokens import Cache
from .deciding import Decision
from .evaluation import as_columns
from .names import Names, new_registers
from .writer import Writer


def name_new_things(decision: Decision, writer: Writer) -> Names:
    requests, keys, facts = decision.requests, decision.keys, decision.inputs
    uses = {(facts.index.block_function[home], block): 0 for block, home in requests.homes.items()}
    for batch in requests.batches:
        for kind, column in zip(batch.kinds, batch.columns, strict=True):
            found = new_registers(keys, kind, column, requests.functions_in(batch))
            uses.update(dict.fromkeys(found, batch.requests.start))
    if not uses:
        return Names(requests, keys, {})

    stems = Cache[tuple[str, Any], str](lambda made: writer.stem(*made))
    rows = []
    for rank, (function, key) in enumerate(sorted(uses, key=lambda use: keys.naming_order(use[1]))):
        signature, hint, *_ = *keys.rows[key], None
        try:
            rows.append((function, stems[signature.made, hint], key, rank))
        except Malformed as error:
            requests.refuse(uses[function, key], error.message)
    series = Counter([row[:2] for row in rows])
    free = [(number, stem, writer.first_free(facts.functions[number], stem)) for number, stem in series]
    decision.suppliers |= {"new_thing": lambda: as_columns(rows), "first_free": lambda: as_columns(free)}

    names = {(function, key): name for function, key, name in decision.rows("new_name")}
    writer.announce([names[row[0], row[2]] for row in rows], [facts.functions[row[0]] for row in rows])
    for (number, stem), count in series.items():
        writer.take(facts.functions[number], stem, count)
    for (number, key), name in names.items():
        signature, *values = keys.rows[key]
        if signature.made == "Reg":
            writer.note_register(facts.functions[number], name, values[0] if values else None)
    return Names(requests, keys, names)
