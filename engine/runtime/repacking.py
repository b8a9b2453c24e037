"""Changes which column of a growing table is stored as a bit set, if the first choice turns out to be sparse.

Such a packed column holds 64 values to a word, which pays only if several of them are present. plan/packing.py chooses
it from the rules alone, so running.py checks it against the data when a recursive rule has run for long.

All packed layouts of a table have the same header in memory, so the table keeps its place. It gets a second name for
the new layout, and from then on the evaluation runs copies of the rules that use that name.
"""

import pickle
from collections.abc import Mapping

from ..check.core import Goal, Op
from ..codegen.image import StoredTable, Task
from ..codegen.link import OperatorCall
from ..codegen.operands import TableOf
from ..plan.copies import copy_join
from ..plan.layout import Layout, repacked_name
from ..plan.simplify import Simple
from .arena import Arena
from .loaded import LoadedImage
from .sampling import Measured

_LEAST_ROWS = 1 << 15
_SPARSE = 2
"""The values to a word below which packing is of no use."""
_LEAST_GAIN = 3


def denser_column(loaded: LoadedImage, arena: Arena, table: str) -> int | None:
    """A column with several times as many values to a word, if the packed one is sparse."""
    layout = loaded.image.tables[table].layout
    if layout.packed is None or arena.count(table) < _LEAST_ROWS:
        return None
    with loaded.lock:
        statistics = Measured(loaded.linker, arena)
        if (density := statistics.density(table)) >= _SPARSE:
            return None
        best, column = max((statistics.density_if_packed(table, n), n) for n in range(len(layout.widths)))
    return column if best >= _LEAST_GAIN * density and column != layout.packed else None


def link_repacking(loaded: LoadedImage, task: Task, column: int) -> tuple[str, list[int]]:
    """The second name of a task's head, and the steps that copy its rows to a table which waits to replace it."""
    image, name = loaded.image, repacked_name(task.head, column)
    if name not in image.copies:
        with loaded.linking() as linker:
            offset, old, blocks = image.tables[task.head]
            arity = len(old.widths)
            linker.layouts[name] = layout = Layout.of_bits(arity, column)
            image.tables[name] = StoredTable(offset, layout, blocks)
            linker.table(TableOf(f"{name}#new", layout))
            image.copies[name] = [linker.join(copy_join(task.head, arity, f"{name}#new", task.span, "all")).step]
    return name, image.copies[name]


def renamed(loaded: LoadedImage, task: Task, names: Mapping[str, str]) -> Task:
    """A task that reads and writes tables by their second names."""
    image = loaded.image
    used = {*task.positive, *task.others, *image.strata[task.stratum].relations}
    if not (names := {old: new for old, new in names.items() if old in used}):
        return task

    def goal(old: Goal) -> Goal:
        if old.op is Op.SCAN:
            return old._replace(name=names.get(old.name, old.name))
        return old._replace(body=tuple(map(goal, old.body)))

    key = task.number, " ".join(sorted(names.values()))
    with loaded.lock:
        if key not in image.variants:
            old = loaded.linker.definition(task)
            new: Simple | OperatorCall
            if isinstance(old, Simple):
                new = old._replace(head=goal(old.head), body=tuple(map(goal, old.body)))
            else:
                new = old._replace(inputs=tuple(names.get(name, name) for name in old.inputs))
            image.tasks.append(task._replace(number=len(image.tasks), definition=pickle.dumps(new)))
            image.variants[key] = image.tasks[-1]
    return image.variants[key]
