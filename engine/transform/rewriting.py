"""Optimizes a program's rules before they see any data. compiler.py runs this between the checker and the planner.

It looks for three idioms that are slow if run as written: equivalence relations (equivalence.py), transitive closures
(closure.py), and rules that drop a row if there is a better one (subsumption.py). The results stay the same.
"""

import dataclasses

from ..check.core import Checked
from ..check.strata import stratify
from .closure import linearize
from .equivalence import use_union_find
from .subsumption import replace_subsumption


def rewrite(program: Checked) -> Checked:
    """Returns a rewritten copy, and leaves the given program unchanged."""
    relations = {relation.name: dataclasses.replace(relation) for stratum in program.strata for relation in stratum}
    for stratum in program.strata:
        members = [relations[relation.name] for relation in stratum]
        if any(relation.size_limit is not None for relation in members):  # Its result depends on its rounds.
            continue
        for relation in members:
            replace_subsumption(relation, members)
            if "eqrel" in relation.qualifiers:
                use_union_find(relation, {member.name for member in members} | {f"{relation.name}#link"}, relations)
            elif steps := linearize(relation):
                relations[steps.name] = steps
    columns = program.schema.columns | {name: relation.columns for name, relation in relations.items()}
    return program._replace(
        schema=program.schema._replace(columns=columns),
        strata=stratify(relations, program.goals),
        relations={**program.relations, **relations},
    )
