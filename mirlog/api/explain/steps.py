"""Defines `Step`, one node in an explanation from `why` or `why-not`, and prints a tree of them.

A proof can be huge, so a step finds its children only when they are asked for, and long lists are cut in print.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from ...engine import Span, Values
from ...engine.explain import Derivation, Fact

DEPTH = 20
_WIDTH = 5


@dataclass(repr=False)
class Step:
    """The kind is fact, graph, pattern, test, aggregate, member, absent, failure or note.

    A derived fact has its `rule`, and a step about the IR its `place`. The `children` are found when first asked for.
    Those of a `brief` step are detail. Steps with one `key` have the same children.
    """

    kind: str
    text: str
    below: Callable[[], Iterable[Step]] = tuple
    rule: str = ""
    place: Span | None = None
    brief: bool = False
    key: Hashable = None
    fact: Fact | None = None
    derivation: Derivation | None = None
    values: Values | None = None
    """What the machine words in the fact and its derivation stand for."""

    @functools.cached_property
    def children(self) -> Sequence[Step]:
        steps = self.below()
        return steps if isinstance(steps, Many) else list(steps)

    def __str__(self) -> str:
        return "\n".join(tree_lines(self))

    def __repr__(self) -> str:
        return f"<Step: {self.text}>"

    def _repr_html_(self) -> str:
        """Jupyter shows the tree."""
        import html

        return f"<pre>{html.escape(str(self))}</pre>"


class Many(Sequence[Step]):
    """A step for each of some items, made only when it is looked at. There may be millions, and a tree shows five."""

    def __init__(self, make: Callable[[Any], Step], items: Sequence[Any]) -> None:
        self._make = make
        self._items = items

    def __len__(self) -> int:
        return len(self._items)

    def __getitem__(self, index: Any) -> Any:
        return Many(self._make, self._items[index]) if isinstance(index, slice) else self._make(self._items[index])


def tree_lines(root: Step, depth: int = DEPTH, everything: bool = False) -> Iterator[str]:
    """The lines for a step and what is below it. Unless `everything` is wanted, detail and long lists are cut."""
    shown: set[Hashable] = set()
    excerpt = None
    pending = [(root, "", "", 0)]
    while pending:
        step, first, rest, level = pending.pop()
        children = [] if step.brief and not everything else step.children
        remark = ""
        if children and step.key in shown:
            children = []
            remark = "  (as above)"
        elif children and level == depth:
            children = []
            remark = "  (cut off at this depth)"
        elif children and step.key:
            shown.add(step.key)
        if isinstance(children, Many) and len(children) > _WIDTH + 1 and not everything:
            children = [*children[:_WIDTH], Step("note", f"and {len(children) - _WIDTH} more")]
        rule = f"  [{step.rule}]" if step.rule else ""
        yield f"{first}{step.text}{rule}{remark}"
        if step.place and (step.place.file, step.place.line) != excerpt:
            file, line = excerpt = step.place.file, step.place.line
            text = step.place.text.strip()
            source = f"{file}:{line}: {text}" if text else f"{file}:{line}"
            yield f"{rest}{'│' if children else ' '}   {source}"
        for position, child in enumerate(reversed(children)):
            branch, rail = ("├ ", "│ ") if position else ("└ ", "  ")
            pending.append((child, rest + branch, rest + rail, level + 1))
