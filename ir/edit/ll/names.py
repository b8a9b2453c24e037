"""Names the new values and blocks of a function of LLVM IR, and fills in templates."""

import functools
import itertools
import re
from collections.abc import Callable
from typing import Any

from ...errors import Malformed
from ...holes import HOLE, hole_names
from ...ll import tokens
from ...ll.model import label_of
from ...locate import Locator
from ...model import NAMED, Token
from ..actions import Batch, Code, New
from ..names import Names, new_blocks, new_registers

_HINT = re.compile(rf"%?({tokens.PLAIN_NAME.pattern}?)(?:\.[0-9]+)*", re.ASCII)
_STEM_AND_NUMBER = re.compile(r"%(.+?)(?:\.([0-9]{1,18}))?$", re.MULTILINE)


class IRNames(Names):
    """A new thing is named after the first of its values, if that is text: `%Flow`, `%Flow.1` and so on."""

    def __init__(self, locator: Locator, function: int, batches: list[Batch]) -> None:
        super().__init__(locator, function)
        self.labels: dict[int, Token] = {block.number: label_of(block) for block in self._function.blocks}
        born = new_blocks(batches)
        labels = [tokens.blocks[self._fresh(key, "bb")] for key in born]
        self._name_blocks(born, (label.value for label in labels))
        self.labels.update(zip(self.born, labels, strict=True))
        keys = sorted(new_registers(batches), key=New.sort_key)
        self._registers: dict[int | New, str] = {key: self._fresh(key, "t") for key in keys}
        self.ranks: dict[int | New, int] = dict(zip(keys, itertools.count()))
        """Each new value's place among the others."""
        self.made = [*self._registers.values(), *(label.name for label in labels)]
        self._texts: dict[Code, str] = {}

    @functools.cached_property
    def _last_numbers(self) -> dict[str, int]:
        """For each stem that is or has been in use, the highest number behind it."""
        unused = (*self._function.named_in_header(), *self.labels.values())
        names = "\n".join([*self._function.value_names.values(), *(t.name for t in unused if t.value >= NAMED)])
        last: dict[str, int] = {}
        for stem, number in _STEM_AND_NUMBER.findall(names):
            last[stem] = max(last.get(stem, 0), int(number or 0))
        return last

    def _next(self, stem: str) -> str:
        last = self._last_numbers[stem] = self._last_numbers.get(stem, -1) + 1
        return f"%{stem}.{last}" if last else f"%{stem}"

    def _fresh(self, key: New, default: str) -> str:
        return self._next(_stem(key.values[0][1], default) if key.values else default)

    def beside(self, name: str) -> str:
        """The name for a value that stands in for another."""
        self.made.append(self._next(_stem(name, "t")))
        return self.made[-1]

    def register(self, register: int | New) -> str:
        if not (name := self._registers.get(register)):
            if isinstance(register, New):
                raise Malformed("no action in this round makes the new value that this one uses")
            name = self._registers[register] = self._existing(register)
        return name

    def spell(self, kind: str, value: Any) -> str:
        if kind == "Reg":
            return self._registers.get(value) or self.register(value)
        if kind == "Block":
            return self.labels[self.block(value)].text
        if kind == "Operand":
            return self.token(value).text
        if kind == "Code":
            return self.text(value)
        if kind not in ("number", "unsigned", "symbol"):
            raise Malformed(f"a template cannot hold a value of the type {kind}")
        return str(value)

    def text(self, code: Code) -> str:
        if (text := self._texts.get(code)) is None:
            text = self._texts[code] = _format(code.text)(*[self.spell(kind, value) for kind, value in code.values])
        return text


@functools.lru_cache(1 << 14)
def _stem(hint: object, default: str) -> str:
    name = _HINT.fullmatch(hint) if isinstance(hint, str) else None
    return name[1] if name else default


@functools.lru_cache(4096)
def _format(template: str) -> Callable[..., str]:
    order, parts = hole_names(template), HOLE.split(template.strip())
    literals = (part.replace("{", "{{").replace("}", "}}") for part in parts[::3])
    fields = (f"{{{order.index(name)}}}" for name in parts[1::3])
    return "".join(itertools.chain(*itertools.zip_longest(literals, fields, fillvalue=""))).format
