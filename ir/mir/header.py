"""Reads and edits the YAML fields around the body of a MIR function, such as `registers:`, `frameInfo:` and `stack:`.

ir/relations reads them for the rules, and ir/edit/mir updates them after an edit. They can take megabytes, so they are
kept as text, and a field is parsed only when something asks for it. An edit changes that text in place, so that the
other fields are written back exactly as they were read.
"""

from __future__ import annotations

import re
from array import array
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from ...engine import Error, Span, kernel
from ..characters import IS_BLANK, IS_DIGIT, skip
from ..errors import Malformed
from ..limits import NESTING
from ..module import Function, Surroundings

_PLAIN_NAME = re.compile(r" *name\s*:\s*([\w$.][-\w$.]*)\s*(?:\s#.*)?", re.ASCII)
_CALL = re.compile(r"(\bbb\s*:\s*)([0-9]{1,9})(\s*+,?\s*+offset\s*:\s*)([0-9]{1,9})")
_LEAF_FIELD = re.compile(r"\b((?:hasCalls|adjustsStack)\s*:\s*)false\b")
_REGISTER_ID = re.compile(r"id\s*:\s*([0-9]{1,10})")
_PHYSICAL = re.compile(r"(?<![\w.$])\$\w+")
_WITHIN = r"(?:[^{}-]|-(?!\s))*?"
_ENTRY = rf"(?:\{{|-\s++(?!\{{))(?={_WITHIN}{_REGISTER_ID.pattern}){_WITHIN}"
_WHOLE_ENTRY = re.compile(r"\{\s*id\s*:\s*([0-9]{1,9})\b[^{}]*\}")
_PREFERRED = re.compile(r"preferred-register\s*:\s*[^\s,}]*")
_CLASS = re.compile(rf"{_ENTRY}class\s*:\s*['\"]?(\w+)")
_FLAGS = re.compile(rf"{_ENTRY}flags\s*:\s*\[\s*(\w[^\]]*)")
_INDENTATION_WITH_TAB = re.compile(r"^[- ]*\t[- \t]*", re.MULTILINE)
_ITEM = r"-\s*(\{[^{}]*\})\s*"
_ITEMS_IN_BRACES = re.compile(rf"(?<=:)\s+(?>{_ITEM})++(?=[,}}])")


def _as_standard_yaml(text: str) -> str:
    """LLVM's YAML takes a tab for one space, and has lists of `-` items inside braces, as under `callSites`."""
    if "\t" in text:
        text = _INDENTATION_WITH_TAB.sub(lambda indentation: indentation[0].replace("\t", " "), text)
    return _ITEMS_IN_BRACES.sub(lambda items: f" [{', '.join(re.findall(_ITEM, items[0]))}]", text)


def _may_nest_too_deeply(text: str) -> bool:
    """A level takes a bracket, or a column more of indentation."""
    return 2 * text.count("[") + text.count("{") + max(map(len, text.split("\n"))) > NESTING


def _load(text: str, place: Span) -> Any:
    import yaml

    text = _as_standard_yaml(text)
    loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)  # PyYAML may be built without libyaml.
    depth = 0
    try:
        # Loading recurses in C, so the depth is checked first wherever there are enough marks that may open a level.
        for event in yaml.parse(text, loader) if _may_nest_too_deeply(text) else ():
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            if depth > NESTING:
                raise Error.at(place, f"this function's YAML nests deeper than the limit of {NESTING}")
        return yaml.load(text, loader)
    except (yaml.YAMLError, UnicodeError, RecursionError) as error:
        raise Error.at(place, f"this function's YAML is malformed: {getattr(error, 'problem', error)}") from None


def name(place: Span) -> str:
    if plain := _PLAIN_NAME.fullmatch(place.text):
        return plain[1]
    loaded = _load(place.text, place)
    if not isinstance(loaded, dict) or not isinstance(loaded.get("name"), str):
        raise Error.at(place, "expected 'name: ' and the function's name")
    return str(loaded["name"])


def margin(text: str) -> str:
    """The spaces before the first key of a document."""
    found = re.search(r"^( *)[^\s#]", text, re.MULTILINE)
    return found[1] if found else ""


class _Section(NamedTuple):
    """A top-level key's line and those under it, in the header or the footer."""

    part: str
    start: int
    end: int


_KEY_END = re.compile(r"[ \t]*:")
_FIRST_FIELDS = 2000
"""llc prints a function's properties in so many characters. Then come its registers, which may take megabytes."""


def _key_start(text: str, line: str) -> int:
    """Where a line starts that has a key with its indentation, or -1. The search goes from both ends."""
    if text.startswith(line) and _KEY_END.match(text, len(line)):
        return 0
    line = "\n" + line
    if (at := text.find(line, 0, _FIRST_FIELDS)) < 0 or not _KEY_END.match(text, at + len(line)):
        at = text.rfind(line)
        while at >= 0 and not _KEY_END.match(text, at + len(line)):
            at = text.rfind(line, 0, at)
    return at + 1 if at >= 0 else -1


def _find(around: Surroundings, key: str) -> _Section | None:
    indentation = margin(around.header)
    for part, text in (("header", around.header), ("footer", around.footer)):
        if (start := _key_start(text, indentation + key)) >= 0:
            following = re.compile(rf"\n(?!{indentation}[ \t-]|[ \t\r]*[#\n])").search(text, start)
            return _Section(part, start, _content_end(text, start, following.start() if following else len(text)))
    return None


def _content_end(text: str, start: int, end: int) -> int:
    """Leaves out the blank lines and comments at the end."""
    while (newline := text.rfind("\n", start, end)) >= 0 and text[newline:end].lstrip()[:1] in ("", "#"):
        end = newline
    return end


def section(around: Surroundings, key: str) -> str:
    """The text of a top-level key and what is under it. Each line starts with its newline, the first one too."""
    found = _find(around, key)
    return "\n" + getattr(around, found.part)[found.start : found.end] if found else ""


def edit(around: Surroundings, key: str, change: Callable[[str], str]) -> Surroundings:
    if not (found := _find(around, key)):
        return around
    text = getattr(around, found.part)
    old = "\n" + text[found.start : found.end]
    if (new := change(old)) == old:
        return around
    return around._replace(**{found.part: text[: found.start] + new[1:] + text[found.end :]})


def fields(function: Function) -> Iterator[tuple[str, str]]:
    """The scalars under every key but `registers` and `body`, by their dotted path. A list's items share its path."""
    around = function.around
    for key in ("registers", "body"):
        around = edit(around, key, lambda _: "\n")
    key_line = re.compile(rf"\n(?={margin(function.around.header)}[\w'\"])")
    for text in key_line.split(f"\n{around.header}{around.footer}"):
        if (scalars := _known_fields.get(text)) is None:
            if len(_known_fields) > _KEPT_SECTIONS:
                _known_fields.clear()
            scalars = _known_fields[text] = list(_scalars(text, function.place()))
        yield from scalars


_KEPT_SECTIONS = 1 << 14
_known_fields: dict[str, list[tuple[str, str]]] = {}
"""Functions have most of their top-level sections in common, so each distinct one is loaded once."""


def _scalars(text: str, place: Span) -> Iterator[tuple[str, str]]:
    loaded = _load(text, place)
    pending = [] if loaded is None else [("", loaded)]
    for path, value in pending:
        if isinstance(value, dict):
            pending += [(f"{path}.{key}".lstrip("."), item) for key, item in value.items()]
        elif isinstance(value, list):
            pending += [(path, item) for item in value]
        else:
            yield path, str(value)
        if len(pending) > 1_000_000 + len(text):
            raise Error.at(place, "this function's YAML refers to itself too often")


def frame_objects(function: Function) -> Iterator[tuple[str, dict[str, str]]]:
    """Each stack object: its name in operands, such as `%stack.0`, and its scalar fields."""
    for key, prefix in (("fixedStack", "%fixed-stack."), ("stack", "%stack.")):
        if "id" in (text := section(function.around, key)):
            items = _load(text, function.place())[key]
            for item in (item for item in items if isinstance(item, dict)):
                scalars = {name: value for name, value in item.items() if isinstance(value, str)}
                yield prefix + scalars.get("id", ""), scalars


def registers_in(function: Function, key: str) -> list[str]:
    """The physical registers that are named anywhere under a top-level key."""
    return _PHYSICAL.findall(section(function.around, key))


def register_classes(function: Function) -> dict[int, str]:
    return {int(number): name for number, name in _CLASS.findall(section(function.around, "registers"))}


def register_flags(function: Function) -> list[tuple[int, str]]:
    listed = _FLAGS.findall(section(function.around, "registers"))
    return [(int(number), flag) for number, flags in listed for flag in re.findall(r"\w+", flags)]


def highest_register(function: Function) -> int:
    """The highest number under `registers:`, or -1."""
    return _highest_id(array("B", f"{section(function.around, 'registers')}\nd".encode(errors="replace")))


@kernel
def _highest_id(text: array[int]) -> int:
    """The highest N of any `id: N`. The text ends in a `d` that stops the search."""
    highest = -1
    position = text.index(ord("d"), 0) + 1
    while position < len(text):
        colon = skip(text, position, IS_BLANK)
        if text[position - 2] == ord("i") and text[colon] == ord(":"):
            number = 0
            digit = skip(text, colon + 1, IS_BLANK)
            while IS_DIGIT[text[digit]] and number < 1 << 32:
                number = 10 * number + text[digit] - ord("0")
                highest = max(highest, number)
                digit += 1
        position = text.index(ord("d"), position) + 1
    return highest


def is_true(around: Surroundings, key: str) -> bool:
    return "true" in section(around, key).partition("#")[0]


def named_blocks(around: Surroundings) -> set[int]:
    texts = (text for text in (around.header, around.footer) if "%" in text)
    return {int(number) for text in texts for number in re.findall(r"%bb\.([0-9]{1,9})\b", text)}


def add_registers(around: Surroundings, classes: dict[int, str]) -> Surroundings:
    """List new registers if the function lists any, so that llc gives them the next numbers."""

    def extend(text: str) -> str:
        if not (item := re.search(r"\n[ \t]*-[ \t]+", text)):
            return text
        end = "\r" if text.endswith("\r") else ""
        return text + "".join(f"{item[0]}{{ id: {number}, class: {name} }}{end}" for number, name in classes.items())

    return edit(around, "registers", extend) if classes else around


def prefer_registers(around: Surroundings, preferences: dict[str, str]) -> Surroundings:
    """Set `preferred-register` for some virtual registers, where `registers:` has them in braces."""

    def update(entry: re.Match[str]) -> str:
        if not (preferred := preferences.get(f"%{entry[1]}")):
            return entry[0]
        field = f"preferred-register: '{preferred}'"
        text, count = _PREFERRED.subn(lambda _: field, entry[0])
        return text if count else f"{entry[0][:-1].rstrip()}, {field} }}"

    return edit(around, "registers", lambda text: _WHOLE_ENTRY.sub(update, text))


def clear_property(around: Surroundings, key: str) -> Surroundings:
    return edit(around, key, lambda text: text.replace("true", "false", 1))


def note_calls(around: Surroundings) -> Surroundings:
    """Turns on the fields of `frameInfo` that say that the function is no leaf, where it has them."""
    return edit(around, "frameInfo", lambda text: _LEAF_FIELD.sub(r"\1true", text))


def set_field(around: Surroundings, path: str, value: str) -> Surroundings:
    """Give a new value to a scalar that has a line of its own, by a path such as `frameInfo.hasCalls`."""
    keys = path.split(".")
    top, key = keys[0], keys[-1]
    scalar = re.compile(rf"(\n *{re.escape(key)}[ \t]*:[ \t]+)(?:'(?:[^'\n]|'')*'|\"[^\"\n]*\"|[^\s\[{{|>#]\S*)")
    spelt = value if re.fullmatch(r"-?\w+", value, re.ASCII) else "'" + value.replace("'", "''") + "'"
    if not value.isprintable() or len(scalar.findall(section(around, top))) != 1:
        raise Malformed(f"this function has no one field '{path}' on a line of its own that can take this value")
    return edit(around, top, lambda text: scalar.sub(lambda line: line[1] + spelt, text))


def move_restore_point(around: Surroundings, old: int, new: int) -> Surroundings:
    if "%" not in around.header + around.footer:  # Few functions name a block in their fields.
        return around
    pattern = re.compile(rf"(restorePoint\s*:[^%]*?%bb\.){old}\b")
    return edit(around, "frameInfo", lambda text: pattern.sub(rf"\g<1>{new}", text))


def redirect_jump_table(around: Surroundings, old: int, new: int) -> Surroundings:
    return edit(around, "jumpTable", lambda text: re.sub(rf"%bb\.{old}\b[-\w$.]*", f"%bb.{new}", text))


def move_calls(around: Surroundings, moved: Callable[[int, int], tuple[int, int]]) -> Surroundings:
    """Update the fields that name an instruction by its block's position and its own."""

    def update(entry: re.Match[str]) -> str:
        block_key, block, offset_key, offset = entry.groups()
        new_block, new_offset = moved(int(block), int(offset))
        return f"{block_key}{new_block}{offset_key}{new_offset}"

    for key in ("callSites", "calledGlobals"):
        around = edit(around, key, lambda text: _CALL.sub(update, text))
    return around
