"""Checks a proof step by step, with an interpreter of goals that shares nothing with the search that found it."""

import functools
import operator
from collections import defaultdict

from mirlog.engine.check.core import Op
from mirlog.engine.codegen.strata import start_image
from mirlog.engine.compiler import Compilation
from mirlog.engine.runtime.loaded import LoadedImage
from mirlog.engine.runtime.relations import Relations

TESTS = {"=": operator.eq, "!=": operator.ne, "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
FUNCTORS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "neg": operator.neg, "bor": operator.or_}
FUNCTORS |= {"bshl": operator.lshift, "band": operator.and_, "min": min, "max": max}
FUNCTORS |= {
    "/": lambda a, b: abs(a) // b * (1 if a >= 0 else -1),
    "%": lambda a, b: abs(a) % b * (1 if a >= 0 else -1),
}
AGGREGATES = {"count": len, "sum": sum, "min": min, "max": max}


@functools.cache
def _with_every_output(program):
    checked = Compilation(program.request).checked()
    names = [relation.name for stratum in checked.strata for relation in stratum]
    return checked, LoadedImage(start_image(checked._replace(goals=names)).image)


class Checker:
    """The facts are those of an ordinary evaluation, in which every relation is an output."""

    def __init__(self, evaluation):
        self.program, loaded = _with_every_output(evaluation.program)
        self.database = Relations(loaded, evaluation.supply, evaluation.functors, evaluation.limits)
        self.index = functools.cache(self._index)
        self.steps = 0

    def _index(self, relation, columns):
        index = defaultdict(list)
        for row in self.database.rows(relation):
            index[tuple(row[n] for n in columns)].append(row)
        return index

    def check(self, root, lines=None):
        """Everything below a step, detail included. `lines` are those of the file, for the text at the leaves."""
        done, ancestors, pending = set(), [], [(root, 0)]
        while pending:
            step, depth = pending.pop()
            del ancestors[depth:]
            if step.place and lines and step.place.text:
                assert step.place.text == lines[step.place.line - 1]
            if step.fact:
                assert step.fact not in ancestors, f"{step.text} rests on itself"
                if step.fact in done:
                    continue
                done.add(step.fact)
                self._check_fact(step)
            ancestors.append(step.fact)
            # What stands under a negation says why it holds. The negation itself is checked as a goal of its rule.
            pending += [(child, depth + 1) for child in step.children if step.kind != "absent"]
            self.steps += 1

    def _decoded(self, step, word, type_name):
        return step.values.decoder(self.program.schema.types[type_name])(word)

    def _check_fact(self, step):
        relation = self.program.relations[step.fact.relation]
        row = tuple(self._decoded(step, w, c.type) for w, c in zip(step.fact.row, relation.columns, strict=True))
        if relation.name not in self.program.inlined:
            assert self.index(relation.name, tuple(range(len(row))))[row], f"{step.text} is no fact"
        if not step.derivation:
            assert relation.source or relation.operator, f"{step.text} has no derivation"
            return
        clause, words, _ = step.derivation
        values = {name: self._decoded(step, words[name], type) for name, type in clause.types if name in words}
        assert clause.head.name == relation.name
        assert tuple(values[arg] for arg in clause.head.args) == row
        shown = set(premises(step))
        for goal in clause.body:
            assert all(arg in values for arg in goal.args)
            assert any(True for _ in self.solve([goal], values)), f"{goal} does not hold in {step.text}"
            if goal.op is Op.SCAN and not goal.name.startswith(("in#", "@")):
                assert (goal.name, tuple(words[arg] for arg in goal.args)) in shown, f"{step.text} hides {goal}"

    def solve(self, goals, values):
        if not goals:
            yield values
            return
        ready = [goal for goal in goals if goal.is_ready(values)]
        goal = min(
            ready,
            key=lambda g: (g.op is Op.SCAN, not any(arg in values for arg in g.args), g.name in self.program.inlined),
        )
        for row in self._rows(goal, values):
            extended = dict(values)
            if all(extended.setdefault(arg, value) == value for arg, value in zip(goal.args, row, strict=False)):
                yield from self.solve([other for other in goals if other is not goal], extended)

    def _rows(self, goal, values):
        """The values that a goal offers for its arguments, or for the first of them."""
        args = [values.get(arg) for arg in goal.args]
        match goal.op:
            case Op.SCAN if goal.name in self.program.inlined:
                rows = set()
                for clause in self.program.relations[goal.name].written:
                    given = {name: arg for name, arg in zip(clause.head.args, args, strict=True) if arg is not None}
                    rows |= {tuple(found[arg] for arg in clause.head.args) for found in self.solve(clause.body, given)}
                return rows
            case Op.SCAN:
                columns = tuple(n for n, arg in enumerate(args) if arg is not None)
                return self.index(goal.name, columns)[tuple(args[n] for n in columns)]
            case Op.CONST:
                return [(goal.value,)]
            case Op.TEST if None in args:
                return [(args[args[0] is None],) * 2]
            case Op.TEST:
                return [()] * TESTS[goal.name](*args)
            case Op.APPLY if goal.name == "range":
                return [(value,) for value in range(*args[1:])]
            case Op.APPLY:
                return [(FUNCTORS[goal.name](*args[1:]),)]
            case Op.PACK:
                return [(tuple(args[1:]),) if args[0] is None else (args[0], *args[0])]
            case Op.NONE:
                return [] if any(True for _ in self.solve(goal.body, values)) else [()]
        members = [found.get(goal.target) for found in self.solve(goal.body, values)]
        return [(AGGREGATES[goal.name](members),)] if members or goal.name in ("count", "sum") else []


def premises(step):
    """The facts right below a step, or in the patterns and comparisons that are."""
    for child in step.children:
        yield from [child.fact] if child.fact else premises(child) if child.kind in ("pattern", "test") else ()
