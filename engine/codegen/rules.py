"""Generates the native function for one rule: a join, or nest of loops, that finds the rows which meet its conditions.

link.py asks for it, with a plan from ../plan that says in which order to read the tables. The rule
`path(A, C) :- path(A, B), edge(B, C), A != C.` extends each path by an edge. One plan for it gives this:

    for (A, B) in the rows that the last round added to path:
        for C in the chain for B, in an index of edge:
            if A != C:
                append (A, C) to the batch, and insert the batch if it is full
    insert the rest of the batch

The nest is emitted as backtracking. The method for each step takes the label to go to when the step has no more
solutions, falls through with a solution, and returns the label that asks it for another.

Where a table stores a column as a bit set, a join may have one wide variable, which stands for 64 values at a time: its
value is the number of a word, and `_bits` says which of that word's values are still solutions.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

from ..check.core import Goal, Op
from ..plan.joins import Bound, JoinStep, Order, is_numbered, outline
from ..plan.layout import Layout
from .arithmetic import apply, compare, is_native
from .batch import InsertionBatch, make_symbols
from .comparing import need_contains, need_match, text_order
from .emit import Cell, Code, Label, Value, Word
from .memory import RAISED, HashIndex, PackedChange
from .operands import SCRATCH, Automaton, Constant, Counters, HostCall, IndexOn, TableOf, records_of
from .shapes import NATIVE_MATCH, Shape, restore
from .steps import StepKernel
from .tables import Rows

_ONE = {"float": 0x3FF << 52}
_MINUS_ONE = {"float": -(0x401 << 52)}
_LEAST, _GREATEST = -(1 << 63), (1 << 63) - 1


def join_kernel(shape: Shape, limited: bool, counting: bool) -> Code:
    """A `limited` kernel stops after one batch of rows. A `counting` one counts the solutions of each step."""
    return _Generator(shape, limited, counting).code


class _Generator:
    def __init__(self, shape: Shape, limited: bool, counting: bool) -> None:
        (self._join, self._layouts), self._limited = restore(shape), limited
        self.code = StepKernel()
        self._counters: dict[int, Value] = {}
        if counting:
            steps = [step for step, _ in outline(self._join.steps)]
            start = self.code.arena + self.code.ask(Counters(len(steps)))
            self._counters = {id(step): start + 8 * number for number, step in enumerate(steps)}
        self._values = {variable: self.code.ask(Constant(variable)) for variable in self._join.constants}
        self._bits = self.code.word(-1)  # Which of the 64 values of the wide variable are still solutions.
        self._done = self.code.label()
        self._divisible = False
        """Whether the outermost loop can run a range at a time."""
        self._writes = False
        """Whether anything changes besides the head."""
        self._body()

    def _relation(self, name: str) -> TableOf:
        return TableOf(name, self._layouts[int(name)])

    def _body(self) -> None:
        code, head, steps = self.code, self._join.head, list(self._join.steps)
        rows, done = code.rows(self._relation(head.name)), self._done
        if head.target:
            for _ in self._solutions(steps):
                code.store(rows.field(rows.at(self._values[head.target]), -1), 1, 1)
            code.place(done)
            return
        late = [steps.pop() for _ in range(self._join.late_values)][::-1]
        batch = InsertionBatch(code, rows, head.args, [step.goal for step in late])
        for _ in self._solutions(steps):
            for step in late:
                self._count_solution(step)
            with self._for_head(rows.layout) as (values, bits):
                batch.add(values, bits)
                with code.when(batch.is_full(), rare=True):
                    batch.flush()
                    if self._limited:
                        code.jump(done)
        code.place(done)
        batch.flush()
        if self._divisible and not (self._writes or late or code.calls_python):
            with code.at_entry():
                code.context.polls_left, code.context.head = (
                    code.context.polls_before_sharing,
                    rows.table.address - code.arena,
                )
            code.context.polls_left = 0

    @contextmanager
    def _for_head(self, layout: Layout) -> Iterator[tuple[Mapping[str, Value], Value | None]]:
        """A solution's values and bits. If the head does not pack the wide variable, this loops over the bits."""
        code, wide = self.code, self._join.wide
        if not wide or self._join.head_is_wide(layout):
            yield self._values, self._bits if wide else None
            return
        rest = code.cell(self._bits)
        with code.loop() as done:
            code.branch_unless((bits := rest.get()).ne(0), done)
            rest.set(bits & (bits - 1))
            yield self._values | {wide: self._values[wide] << 6 | code.count_bits("cttz", bits)}, None

    def _solutions(self, steps: Sequence[JoinStep]) -> Iterator[None]:
        """Yields where the code for a solution belongs.

        A step may have a rival, which is another order for the rest of the join. Both orders are then emitted, so
        this yields twice, and `_race` picks one at run time.
        """
        code = self.code
        fork = next((position for position, step in enumerate(steps) if step.rival), len(steps))
        fail, rest = self._steps(steps[:fork], self._done), steps[fork:]
        if rest:
            shared, to_rival = dict(self._values), code.label()
            self._race(rest[0], rest[0].rival[0], fail, to_rival)
            again = self._steps(rest, fail)
            yield
            code.jump(again)
            code.place(to_rival)
            self._values = shared
            fail = self._steps(rest[0].rival, fail)
        yield
        code.jump(fail)

    def _race(self, one: JoinStep, other: JoinStep, fail: Label, other_is_shorter: Label) -> None:
        """Walk the chains of two lookups side by side, until one ends. Go on if that is the first."""
        code, chains, go_on = self.code, [], self.code.label()
        for step in (one, other):
            rows = code.rows(self._relation(step.goal.name))
            index, newest = self._newest(step, rows, fail)
            chains.append((rows, index, code.cell(newest)))
        again = code.place()
        for (rows, index, row), ended in zip(chains, (go_on, other_is_shorter), strict=True):
            link = code.load(rows.older(index, row.get()), 4)
            code.branch_unless(link.ne(0), ended)
            row.set(link - 1)
        code.jump(again)
        code.place(go_on)

    def _count_solution(self, step: JoinStep) -> None:
        if counter := self._counters.get(id(step)):
            self.code.store(counter, self.code.load(counter) + 1)

    def _count(self, start: Word, end: Value, fail: Label) -> tuple[Value, Label]:
        """A loop over rows. The outermost one keeps to the range in the context, and leaves there how far it got."""
        code, context = self.code, self.code.context
        if fail != self._done:
            return code.count(start, end, fail)
        self._divisible, context.extent = True, end - start
        cursor = code.cell(context.first)
        again = code.place()
        context.reached = position = cursor.get()
        code.branch_unless(position + start < end, fail)
        code.branch_unless(position < context.limit, fail)
        cursor.set(position + 1)
        return position + start, again

    def _bind(self, variable: str, value: Value, fail: Label) -> None:
        """Give a variable its value. If it has one already, go to `fail` unless the two are equal."""
        if self._values.setdefault(variable, value) is not value:
            self.code.branch_unless(value.eq(self._values[variable]), fail)

    def _steps(self, steps: Sequence[JoinStep], fail: Label) -> Label:
        cut = None
        for step in steps:
            goal, cut = step.goal, fail if step.cut else cut
            if step.distinct is not None:
                self._need_first_time(step.distinct, fail)
            match goal.op:
                case Op.SCAN:
                    fail = self._scan(step, fail)
                case Op.APPLY if goal.name == "range":
                    fail = self._range(goal, fail)
                case Op.APPLY if goal.name == "substr" and goal.args[0] in self._values:
                    operands = [self._values[arg] for arg in (*goal.args[1:], goal.args[0])]
                    self.code.branch_unless(self._answer(self.code.context.is_substr, operands).ne(0), fail)
                case Op.APPLY:
                    self._bind(goal.args[0], self._apply(goal), fail)
                case Op.TEST if self._join.wide in goal.args:
                    self._exclude(goal, fail)
                case Op.TEST:
                    self._test(goal, fail)
                case Op.PACK:
                    self._pack(goal, fail)
                case Op.REDUCE:
                    self._reduce(step, fail)
                case Op.NONE if self._join.wide in goal.args:
                    self._subtract(step, fail)
                case Op.NONE:
                    absent = self.code.label()
                    self._nested(step, absent)
                    self.code.jump(fail)
                    self.code.place(absent)
                case Op.SOME:
                    self._nested(step, fail)
            self._count_solution(step)
        return cut or fail

    def _need_first_time(self, variables: Sequence[str], fail: Label) -> None:
        """Go to `fail` if the variables have had these values here before, as the rest would only repeat itself."""
        code, arity, self._writes = self.code, len(variables), True
        layout = Layout((0,) * arity, (tuple(range(arity)),))
        seen = code.rows(TableOf(f"{SCRATCH}{len(code.operands)}", layout))
        before = seen.table.count
        seen.add([self._values[variable] for variable in variables])
        code.branch_unless(seen.table.count.ne(before), fail)

    def _nested(self, step: JoinStep, fail: Label) -> Label:
        outside, done, self._done = dict(self._values), self._done, ""
        again = self._steps(step.body, fail)
        self._values, self._done = outside, done
        return again

    # Atoms

    def _scan(self, step: JoinStep, fail: Label) -> Label:
        """Emit the loop over an atom's rows: a range of a sorted copy, the rows with a key, or a range of the table."""
        code, atom = self.code, step.goal
        rows = self.code.rows(self._relation(atom.name))
        layout = rows.layout
        change = None
        if step.order:
            row, fail = self._seek(step, step.order, rows, fail)
        elif step.key is not None:
            row, fail = self._look_up(step, step.key, rows, fail)
        elif step.window == "delta" and layout.merge:
            table = rows.table
            number, fail = self._count(0, table.delta_count + table.end - table.start, fail)
            chosen, gained = code.cell(table.start + number - table.delta_count), code.cell(-1)
            with code.when(number < table.delta_count):
                entry = PackedChange(table.delta + number * PackedChange.size)
                chosen.set(entry.row)
                gained.set(entry.bits)
            row, change = chosen.get(), gained.get()
        else:
            start = rows.table.start if step.window in ("delta", "range") else 0
            row, fail = self._count(start, self._end(step, rows), fail)
        if step.key not in layout.keys:
            code.tick(in_join=True)
        at = rows.at(row)
        if layout.subsumable:
            code.branch_unless(rows.get(at, -1).eq(0), fail)
        if atom.target:
            self._bind(atom.target, row, fail)
        for column, arg in enumerate(atom.args):
            if column != layout.packed and column not in (step.key or ()):
                self._bind(arg, rows.get(at, column), fail)
        if layout.packed is None:
            return fail
        bits = rows.get(at, layout.value)
        return self._unpack(
            atom.args[layout.packed], rows.get(at, layout.packed), bits & change if change else bits, fail
        )

    def _end(self, step: JoinStep, rows: Rows) -> Value:
        if step.window == "all":
            return rows.table.count
        return rows.table.start if step.window == "old" and not rows.layout.merge else rows.table.end

    def _seek(self, step: JoinStep, order: Order, rows: Rows, fail: Label) -> tuple[Value, Label]:
        """Find one end of a range in a sorted copy by bisection, and walk until the key changes or the other end."""
        code, key = self.code, [self._values[arg] for arg in step.goal.args[: order.column]]
        low = apply(code, "max", "number", [code.word(_LEAST), *(self._bound(b, rows, _LEAST) for b in order.lows)])
        highs = [self._bound(bound, rows, _GREATEST) for bound in order.highs]
        high = apply(code, "min", "number", [code.word(_GREATEST), *highs])
        if order.descending:
            end = rows.count_below([*key, high], inclusive=True)
            number, again = code.count(0, end, fail)
            row = end - 1 - number
        else:
            row, again = code.count(rows.count_below([*key, low], inclusive=False), rows.table.count, fail)
        at = rows.at(row)
        for column, value in enumerate(key):
            code.branch_unless(rows.get(at, column).eq(value), fail)
        value = rows.get(at, order.column)
        code.branch_unless(low <= value if order.descending else value <= high, fail)
        return row, again

    def _bound(self, bound: Bound, rows: Rows, unbounded: int) -> Value:
        """Numbers wrap around, so a bound that comes from a sum holds only while all values are far from that."""
        code, left = self.code, self._values[bound.left]
        if not bound.operator:
            return left
        right = self._values[bound.right]
        value = apply(code, bound.operator, "number", [left, right])
        if bound.operator in ("min", "max"):
            return value
        magnitudes = rows.table.magnitudes | (left ^ (left >> 63)) | (right ^ (right >> 63))
        return code.select((magnitudes >> 61).eq(0), value, unbounded)

    def _key(self, step: JoinStep, layout: Layout) -> list[Value]:
        columns, args = step.key or (), step.goal.args
        key = [self._values[args[column]] for column in columns]
        if layout.packed in columns and args[layout.column] != self._join.wide:
            key[columns.index(layout.column)] >>= 6
        return key

    def _newest(self, step: JoinStep, rows: Rows, fail: Label) -> tuple[HashIndex, Value]:
        """An atom's index, and the first row of the chain for its key."""
        columns, finished = step.key or (), step.window == "all"
        index = self.code.index(IndexOn(self._relation(step.goal.name), columns, finished))
        rows.order = index if finished else None
        return index, rows.probe(index, columns, self._key(step, rows.layout), fail).row

    def _look_up(self, step: JoinStep, columns: tuple[int, ...], rows: Rows, fail: Label) -> tuple[Value, Label]:
        code, atom, layout = self.code, step.goal, rows.layout
        if columns in layout.keys:
            row = rows.probe(rows.key(columns), columns, self._key(step, layout), fail).row
        else:
            index, newest = self._newest(step, rows, fail)
            link = code.cell(newest + 1)
            again = code.place()
            code.branch_unless(link.get().ne(0), fail)
            row, fail = link.get() - 1, again
            if self._join.head.target and atom.name == self._join.head.name:
                rows.unlink_subsumed(index, row)
            link.set(code.load(rows.older(index, row), 4))
        if step.window == "old" and not layout.merge:
            code.branch_unless(row < rows.table.start, fail)
        return row, fail

    def _unpack(self, variable: str, word: Value, bits: Value, fail: Label) -> Label:
        """Match a variable against a word of packed values: intersect the bits, test one, or loop over them."""
        code = self.code
        if variable == self._join.wide:
            self._bind(variable, word, fail)
            self._bits &= bits
            code.branch_unless(self._bits.ne(0), fail)
        elif value := self._values.get(variable):
            code.branch_unless(word.eq(value >> 6), fail)
            code.branch_unless((bits.shift_unsigned(value & 63) & 1).ne(0), fail)
        else:
            rest = code.cell(bits)
            again = code.place()
            bits = rest.get()
            code.branch_unless(bits.ne(0), fail)
            rest.set(bits & (bits - 1))
            self._values[variable] = (word << 6) | code.count_bits("cttz", bits)
            return again
        return fail

    def _subtract(self, step: JoinStep, fail: Label) -> None:
        """A negated atom takes its values of the wide variable away."""
        code = self.code
        left, done = code.cell(self._bits), code.label()
        again = self._nested(step, done)
        left.set(left.get() & ~self._bits)
        code.jump(again)
        code.place(done)
        self._bits = left.get()
        code.branch_unless(self._bits.ne(0), fail)

    def _exclude(self, inequality: Goal, fail: Label) -> None:
        """A `!=` takes one value of the wide variable away."""
        code = self.code
        word, other = (self._values[arg] for arg in sorted(inequality.args, key=lambda arg: arg != self._join.wide))
        self._bits &= ~(code.widen(word.eq(other >> 6)) << (other & 63))
        code.branch_unless(self._bits.ne(0), fail)

    # Values

    def _apply(self, goal: Goal) -> Value:
        code, args = self.code, [self._values[arg] for arg in goal.args[1:]]
        if goal.name == "autoinc":
            self._writes, value = True, code.context.counter
            code.context.counter = value + 1
            return value
        if goal.name == "strlen":
            return self._answer(code.context.strlen, args)
        if is_numbered(goal):
            self._writes, entry = True, code.words([*args, 0])
            make_symbols(code, goal, entry, code.word(1))
            return code.load(entry + 8 * len(args))
        if not is_native(goal.name, goal.kind):
            return self._ask_python(goal, goal.args[1:])
        if goal.name in ("/", "%") and isinstance(divisor := self._join.constants.get(goal.args[2]), int):
            args[1] = code.word(divisor)  # LLVM turns this into a multiplication.
        return apply(code, goal.name, goal.kind, args)

    def _answer(self, kernel: Value, operands: Sequence[Value]) -> Value:
        """Call a kernel that puts its result behind its operands."""
        entry = self.code.words([*operands, 0])
        self.code.run(kernel, self.code.arena, entry)
        return self.code.load(entry + 8 * len(operands))

    def _test(self, goal: Goal, fail: Label) -> None:
        left, right = (self._values.get(arg) for arg in goal.args)
        if not left or not right:
            self._values.update(dict.fromkeys(goal.args, left or right or self.code.word(0)))
        elif is_native(goal.name, goal.kind):
            self.code.branch_unless(compare(self.code, goal.name, goal.kind, left, right), fail)
        elif goal.name == "contains":
            need_contains(self.code, left, right, fail)
        elif goal.name == NATIVE_MATCH:
            self.code.branch_unless(self._matches(*goal.args).ne(0), fail)
        elif goal.name in ("<", "<=", ">", ">="):
            order = text_order(self.code, left, right)
            self.code.branch_unless(compare(self.code, goal.name, "number", order, self.code.word(0)), fail)
        else:
            self.code.branch_unless(self._ask_python(goal, goal.args).ne(0), fail)

    def _matches(self, pattern: str, text: str) -> Value:
        """The answers are kept, as a join tends to meet a symbol again."""
        code, differs = self.code, self.code.label()
        with self._memo([text], result := code.cell(0)):
            need_match(code, code.arena + code.ask(Automaton(pattern)), self._values[text], differs)
            result.set(1)
            code.place(differs)
        return result.get()

    def _ask_python(self, goal: Goal, args: Sequence[str]) -> Value:
        """The answers for a single symbol are kept, as a join tends to meet it again."""
        code, varying = self.code, [arg for arg in args if arg not in self._join.constants]
        function = code.ask(HostCall(goal.name, goal.kind, len(args), str(goal.value)))
        remember = len(varying) == 1 and goal.kind == "symbol" and goal.name != "user"
        with self._memo(varying if remember else None, result := code.cell(0)):
            result.set(code.host(function, *(self._values[arg] for arg in args)))
        return result.get()

    @contextmanager
    def _memo(self, variables: Sequence[str] | None, *results: Cell) -> Iterator[None]:
        """The body sets the results. Given the variables that they depend on, it runs once for each value of those."""
        if variables is None:
            yield
            return
        code, key, self._writes = self.code, [self._values[variable] for variable in variables], True
        layout, unknown, known = Layout.of_words(len(key) + len(results), len(key)), code.label(), code.label()
        memo = code.rows(TableOf(f"#memo{len(code.operands)}", layout))
        at = memo.at(memo.probe(memo.key(layout.keys[0]), layout.keys[0], key, unknown).row)
        for field, result in enumerate(results, len(key)):
            result.set(memo.get(at, field))
        code.jump(known)
        code.place(unknown)
        yield
        memo.add([*key, *(result.get() for result in results)])
        code.place(known)

    def _range(self, goal: Goal, fail: Label) -> Label:
        code, kind = self.code, goal.kind
        start, end, *given = (self._values[arg] for arg in goal.args[1:])

        def before(a: Value, b: Value, rising: Value) -> Value:
            return compare(code, "<", kind, code.select(rising, a, b), code.select(rising, b, a))

        rising = compare(code, "<", kind, start, end)
        step = given[0] if given else code.select(rising, _ONE.get(kind, 1), _MINUS_ONE.get(kind, -1))
        if given:
            moving, up = (compare(code, test, kind, step, code.word(0)) for test in ("!=", ">"))
            rising = code.value(f"select i1 {moving}, i1 {up}, i1 {rising}")
        if kind != "float" and not given and (value := self._values.get(goal.args[0])):
            code.branch_unless(code.value(f"xor i1 {before(value, start, rising)}, true"), fail)
            code.branch_unless(before(value, end, rising), fail)
            return fail
        cursor = code.cell(start)
        again = code.place()
        code.tick(in_join=True)
        value = cursor.get()
        code.branch_unless(before(value, end, rising), fail)
        following = apply(code, "+", kind, [value, step])
        cursor.set(code.select(before(value, following, rising), following, end))  # Stop on overflow or a zero step.
        self._bind(goal.args[0], value, again)
        return again

    def _pack(self, goal: Goal, fail: Label) -> None:
        """A record is the number, plus one, of a row in the table of all records with as many fields."""
        code, (out, *fields) = self.code, goal.args
        rows = self.code.rows(records_of(len(fields)))
        if out in self._values:
            row = self._values[out] - 1
            code.branch_unless(row.below(rows.table.count), fail)
            at = rows.at(row)
            for position, field in enumerate(fields):
                self._bind(field, rows.get(at, position), fail)
            return
        self._writes = True
        self._values[out] = rows.intern([self._values[field] for field in fields]) + 1

    def _reduce(self, step: JoinStep, fail: Label) -> None:
        """Emit an aggregate:

        total, count = 0, 0
        for each solution of its body: add the value to total, or keep the better one; count += 1
        fail if count is 0, unless this is a count or a sum
        """
        code, goal = self.code, step.goal
        total, count = code.cell(0), code.cell(0)
        if step.grouped:
            self._look_up_group(step, total, count)
        else:
            with self._memo(goal.args[1:] if step.remember else None, total, count):
                for _ in self._each_solution(step.body, self._values):
                    self._accumulate(goal, total, count)
        result = count.get() if goal.name == "count" else total.get()
        if goal.name not in ("count", "sum"):
            code.branch_unless(count.get().ne(0), fail)
        if goal.name == "mean":
            result = apply(code, "/", "float", [result, apply(code, "to_float", "number", [count.get()])])
        self._bind(goal.args[0], result, fail)

    def _each_solution(self, steps: Sequence[JoinStep], known: Mapping[str, Value]) -> Iterator[None]:
        """Yields where the code for a solution of an aggregate's body belongs."""
        outside, self._values, done = self._values, dict(known), self.code.label()
        again = self._steps(steps, done)
        yield
        self.code.jump(again)
        self.code.place(done)
        self._values = outside

    def _accumulate(self, goal: Goal, total: Cell, count: Cell) -> None:
        code = self.code
        if goal.name in ("min", "max"):
            value = self._values[goal.target]
            total.set(code.select(count.get().eq(0), value, apply(code, goal.name, goal.kind, [total.get(), value])))
        elif goal.name == "mean":
            value = apply(code, "to_float", goal.kind, [self._values[goal.target]])
            total.set(apply(code, "+", "float", [total.get(), value]))
        elif goal.name == "sum":
            total.set(apply(code, "+", goal.kind, [total.get(), self._values[goal.target]]))
        count.set(count.get() + 1)

    def _look_up_group(self, step: JoinStep, total: Cell, count: Cell) -> None:
        """Find an aggregate in the table of all its groups, which the first lookup fills:

        if the table is not filled:
            for each solution of the body, whatever the outer variables are: accumulate it in the row of its group
        total, count = those in the row of the outer variables, or else zeros
        """
        code, constants = self.code, self._join.constants
        variables = [arg for arg in step.goal.args[1:] if arg not in constants]
        key = tuple(range(len(variables)))
        layout = Layout((0,) * len(key) + (8, 8), (key,), numbered=True)
        groups = code.rows(TableOf(f"{SCRATCH}{len(code.operands)}", layout))

        def read(row: Value) -> list[Value]:
            places = [groups.field(groups.at(row), field) for field in (len(key), len(key) + 1)]
            total.set(code.load(places[0]))
            count.set(code.load(places[1]))
            return places

        with code.when(groups.table.end.eq(0), rare=True):
            code.fail_if(code.context.worker.ne(0), RAISED)  # The main thread will do this part.
            extent, code.context.extent = code.context.extent, 0  # The outermost loop tells nothing of the progress.
            for _ in self._each_solution(step.body, {name: self._values[name] for name in constants}):
                places = read(groups.find_or_add([self._values[variable] for variable in variables]))
                self._accumulate(step.goal, total, count)
                code.store(places[0], total.get())
                code.store(places[1], count.get())
            groups.table.end, code.context.extent = 1, extent
            total.set(0)
            count.set(0)
        empty = code.label()
        read(groups.probe(groups.key(key), key, [self._values[variable] for variable in variables], empty).row)
        code.place(empty)
