"""Finds a rule whose head looks like a misspelt action, such as `erase_instr(I)` for `erase(I)`.

The engine cannot object to that, because any new name in a head defines a relation. The edit would just never happen.
"""

import difflib
from collections.abc import Iterator

from ..engine import ANSWER, Diagnostic, Op, TypedProgram, display, walk
from ..rules import LIBRARY
from .catalog import ACTIONS, library_entries


def misspelt_actions(draft: TypedProgram) -> Iterator[Diagnostic]:
    """Any new name in a head starts a relation. If nothing reads that, the rule's other actions happen without it."""
    if ANSWER in draft.relations:
        return  # A query does no action, and reads only some of its rule files.
    used = {goal.name for clause in draft.clauses for goal in walk(clause.body) if goal.op is Op.SCAN}
    used |= {transfer.relation for transfer in draft.schema.transfers}
    used |= {rule.firings for phase in draft.schema.phases for rule in phase.rules}
    for head in (clause.head for clause in draft.clauses if clause.head.name not in used):
        is_undeclared = draft.relations[head.name].span == head.span
        if is_undeclared and not head.span.file.startswith(str(LIBRARY)):
            name = display(head.name)
            if action := _nearest_action(name):
                message = f"'{name}' is no action, and nothing reads it; did you mean '{action}'?"
                yield Diagnostic(head.span, f"{message} If it is a relation, give it a .decl")


def _nearest_action(name: str) -> str | None:
    """One that is spelt alike, or that has the same words but for some at the end, as `erase` does to `erase_instr`."""
    actions, name = [entry.name for entry in library_entries() if entry.path == ACTIONS], name.lower()
    related = [action for action in actions if name.startswith(f"{action}_") or action.startswith(f"{name}_")]
    return next(iter(difflib.get_close_matches(name, actions, 1, 0.75) + related), None)
