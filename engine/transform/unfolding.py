"""Inlines a relation that has only one rule into a rule that reads it, so that the reader does not need its rows.

The qualifier `inline` does that on the author's word. runtime/deferring.py uses this module while the program runs,
once the relation has turned out to be large.
"""

from ..check.core import Goal, Op, variables
from ..plan.simplify import Simple


def unfold(reader: Simple, helper: Simple) -> Simple | None:
    """None if no atom can be replaced. One that an aggregate ranges over stays, so that each row still counts once."""
    constants = dict(reader.constants)
    taken = variables([reader.head, *reader.body]) | reader.constants.keys()
    own = sorted(variables([helper.head, *helper.body]) | helper.constants.keys())

    def body_for(atom: Goal) -> list[Goal]:
        names = {name: f"{name.partition('#')[0]}#u{len(taken) + number}" for number, name in enumerate(own)}
        taken.update(names.values())
        constants.update({names[name]: value for name, value in helper.constants.items()})
        tests = []
        passed = set(helper.constants)
        for formal, actual in zip(helper.head.args, atom.args, strict=True):
            if formal in passed:
                tests.append(Goal(Op.TEST, "=", (names[formal], actual), atom.span, kind="number"))
            else:
                names[formal] = actual
                passed.add(formal)
        return [*(goal.rename(names) for goal in helper.body), *tests]

    def unfolded(goals: tuple[Goal, ...], are_counted: bool) -> tuple[Goal, ...]:
        result: list[Goal] = []
        for goal in goals:
            if goal.op is Op.SCAN and goal.name == helper.head.name and not are_counted:
                result += body_for(goal)
            else:
                result.append(goal._replace(body=unfolded(goal.body, goal.op is Op.REDUCE)))
        return tuple(result)

    body = unfolded(reader.body, are_counted=False)
    return None if body == reader.body else reader._replace(body=body, constants=constants)
