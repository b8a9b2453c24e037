"""Applies the edits `create_global` and `erase_global`, by which a rule adds or removes a function or a variable.

Other edits change the lines of a function's body, but these change the module around the bodies. So
mirlog/api/rounds.py collects them in `GlobalEdits` until the pass ends. They are then made in the text of the whole
module, which is verified and read again. The pass fails if anything but metadata or a debug record still refers to an
erased global.
"""

from __future__ import annotations

import functools
import re
import textwrap
from collections.abc import Callable, Container, Iterable
from typing import cast

from ....engine import Diagnostic, Error, Span
from ...definitions import unquote
from ...errors import Malformed
from ...holes import HOLE, hole_names
from ...ll.globals import defined_symbol, symbol_of
from ...ll.procedure import Procedure
from ...ll.reader import read_again, scope_of_module
from ...ll.scope import Scope
from ...ll.statements import NAME, Statement, mentioned_globals, mentions, statements
from ...ll.tokens import canonical
from ...module import Module
from ..actions import ActingRule, Firings
from ..keys import FilledTemplate
from .verifying import verify

_ATTRIBUTES_COMMENT = re.compile(r"; Function Attrs:.*\n\Z")
_REST_OF_LINE = re.compile(r"[ \t]*(?:;.*)?\r?\n")
_NODE_OPERAND = re.compile(rf'ptr(?: addrspace\(\d+\))?\s+(?P<name>@{NAME})|"[^"]*"|(?<= )\(.*\)')
"""A global that is a whole operand of a node. Strings and constant expressions match too, so that none in them does."""
_DEBUG_RECORD = re.compile(r"^[ \t]*(?:#dbg_|(?:tail )?call void @llvm\.dbg\.\w+).*@.*", re.MULTILINE)
_DEFINED = re.compile(rf"(?:(?:define|declare)\s[^@]*)?(@{NAME})")


class GlobalEdits:
    """Collects those actions over the rounds of a pass, each with a rule that asks for it."""

    def __init__(self, module: Module) -> None:
        self._before, self._scope = module, scope_of_module(module)
        self._erased: dict[str, ActingRule] = {}
        self._created: dict[str, tuple[str, ActingRule]] = {}

    def add(self, firings: Iterable[Firings]) -> None:
        for rule, heads, keys in firings:
            try:
                for head in (head for head in heads if head.name == "erase_global"):
                    self._erased |= dict.fromkeys(map(symbol_of, head.columns[0]), rule)
                for head in (head for head in heads if head.name == "create_global"):
                    for text in sorted(_filled(keys.value("Code", code)) for code in set(head.columns[0])):
                        self._create(text, rule)
            except Malformed as error:
                raise Error.at(rule.place, error.message) from None

    def _create(self, text: str, rule: ActingRule) -> None:
        if not (found := _DEFINED.match(text)):
            raise Malformed("create_global takes a template that starts with '@name =', 'define' or 'declare'")
        earlier, other = self._created.setdefault(canonical(found[1]), (text, rule))
        if earlier != text:
            message = f"{found[1]} is created in two ways, by {other} and by {rule}"
            raise Error.at(rule.place, message, (other.place, "the other way"))

    def apply(self, module: Module, culprit: str, warn: Callable[[Diagnostic], None]) -> Module:
        """The module has the pass's edits of functions, and is not yet verified."""
        if not self._scope:
            raise Error.at(Span(module.file), f"{culprit} creates or erases globals, which only LLVM IR has")
        text = self._with_created(self._without_erased(module, self._scope), module)
        verify(self._before, Module(module.file, [], text), module.functions, culprit, warn)
        return read_again(text, module, self._scope)

    # Erasing

    def _without_erased(self, module: Module, scope: Scope) -> str:
        """A new definition also takes the place of a declaration."""
        defined = {symbol for symbol, (text, _) in self._created.items() if not _is_declaration(text)}
        comdats = {each.comdat for each in scope.globals if each.symbol in self._erased}
        comdats -= {each.comdat for each in scope.globals if each.symbol not in self._erased}
        cleaned = functools.partial(self._cleaned, replaced=defined, comdats=comdats)
        parts: list[str] = []
        follows_erased = False
        for function in cast(list[Procedure], module.functions):
            lead, *own = function.parts()
            parts.append(cleaned(_behind_erased(lead, parts) if follows_erased else lead))
            follows_erased = function.symbol in self._erased
            if follows_erased:
                parts[-1] = _without_heading(parts[-1])
            else:
                parts.append(self._without_uses("".join(own), function.place()))
        parts.append(cleaned(_behind_erased(module.tail, parts) if follows_erased else module.tail))
        return "".join(parts)

    def _cleaned(self, text: str, replaced: Container[str], comdats: Container[str | None]) -> str:
        """Some text between functions, without the statements that go."""
        parts: list[str] = []
        done = 0
        for statement in statements(text):
            gap, own = text[done : statement.start], text[statement.start : statement.end]
            parts.append(_behind_erased(gap, parts) if parts and not parts[-1] else gap)
            symbol, done = defined_symbol(statement, text), statement.end
            if (
                symbol in self._erased
                or (symbol in replaced and _is_declaration(own))
                or self._goes(statement, comdats)
            ):
                parts[-1:] = _without_heading(parts[-1]), ""
            elif statement.first[0] == "!":
                parts.append(self._with_nulls(own))
            else:
                parts.append(self._without_uses(own, Span(self._before.file)))
        rest = text[done:]
        return "".join([*parts, _behind_erased(rest, parts) if parts and not parts[-1] else rest])

    def _goes(self, statement: Statement, comdats: Container[str | None]) -> bool:
        """A comdat goes with its last member. An order of uses is a hint that no longer fits."""
        first = statement.first
        return first.startswith("uselistorder") or (first[0] == "$" and unquote(first[1:]) in comdats)

    def _is_gone(self, symbol: str) -> bool:
        return symbol in self._erased and symbol not in self._created

    def _with_nulls(self, metadata: str) -> str:
        """Metadata keeps nothing alive. What it named becomes `null`, or `poison` inside a constant."""
        return self._poisoned(_NODE_OPERAND.sub(self._null_if_gone, metadata))

    def _null_if_gone(self, operand: re.Match[str]) -> str:
        return "null" if operand["name"] and self._is_gone(canonical(operand["name"])) else operand[0]

    def _without_uses(self, text: str, place: Span) -> str:
        """Some text that stays. Only its debug records may name what has gone."""
        if not any(map(self._is_gone, mentioned_globals(text))):
            return text
        text = _DEBUG_RECORD.sub(lambda record: self._poisoned(record[0]), text)
        user, *used = mentioned_globals(text)
        if symbol := next(filter(self._is_gone, used), None):
            rule = self._erased[symbol]
            message = f"erase_global by {rule} cannot be applied: {user} still refers to {symbol}"
            raise Error.at(place, message, (rule.place, "the rule"))
        return text

    def _poisoned(self, record: str) -> str:
        for found in reversed(list(mentions(record))):
            if self._is_gone(canonical(found[0])):
                record = f"{record[: found.start()]}poison{record[found.end() :]}"
        return record

    # Creating

    def _with_created(self, text: str, module: Module) -> str:
        """They go at the end. A declaration is left out if the module already has that global."""
        if not self._created:
            return text
        present = {each.symbol for each in self._scope.globals} if self._scope else set()
        present |= {defined_symbol(statement, module.tail) or "" for statement in statements(module.tail)}
        present -= set(self._erased)
        wanted = [
            own for symbol, (own, _) in self._created.items() if symbol not in present or not _is_declaration(own)
        ]
        addition = "".join(f"\n{own}\n" for own in wanted)
        return text + (addition.replace("\n", "\r\n") if "\r\n" in text else addition)


def _is_declaration(text: str) -> bool:
    return bool(re.match(rf"declare\s|@{NAME}\s*=\s*extern(?:al|_weak)\s", text))


def _without_heading(before: str) -> str:
    """The text before something that is erased, without the comment that LLVM prints above a function."""
    return _ATTRIBUTES_COMMENT.sub("", before.rstrip(" \t"))


def _behind_erased(text: str, written: list[str]) -> str:
    """The text behind something that is erased, without the rest of that line, and without a second blank line."""
    rest = _REST_OF_LINE.match(text)
    text = text[rest.end() :] if rest else text
    ending = "".join(part[-4:] for part in written[-6:])
    return re.sub(r"\A\r?\n", "", text) if ending.endswith(("\n\n", "\n\r\n")) else text


def _filled(code: FilledTemplate) -> str:
    values = dict(zip(hole_names(code.text), code.values, strict=True))
    first, _, rest = HOLE.sub(lambda hole: _spelt(*values[hole[1]]), code.text).strip().partition("\n")
    return f"{first}\n{textwrap.dedent(rest)}" if rest else first


def _spelt(kind: str, value: object) -> str:
    if isinstance(value, FilledTemplate):
        return _filled(value)
    if kind not in ("Global", "symbol", "number", "unsigned"):
        raise Malformed(f"the template of a global cannot hold a value of the type {kind}")
    return symbol_of(str(value)) if kind == "Global" else str(value)
