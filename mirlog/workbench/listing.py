"""Writes the text of `mirlog list`: the shipped passes, checks, relations and actions, with their comments.

The authors of rules look up there what they can use. Relations are the tables that a rule can read, and actions are
what it can ask for, such as erasing an instruction.
"""

import textwrap
from collections.abc import Iterator

from ..language import ACTIONS, documented_entries, file_heading, file_parameters, library_entries, shipped

SECTIONS = ("passes", "checks", "relations", "actions")


def _items(section: str) -> Iterator[tuple[str, str]]:
    """The name or signature of each, and its description."""
    if section == "relations":
        yield from ((entry.signature, entry.doc) for entry in documented_entries())
    elif section == "actions":
        yield from ((entry.signature, entry.doc) for entry in library_entries() if entry.path == ACTIONS)
    else:
        for name, path in sorted(shipped(section).items()):
            settings = (f"{entry.signature}  {entry.doc}" for entry in file_parameters(path))
            yield name, "\n".join([file_heading(path).partition("\n")[0], *settings])


def list_library(*words: str, width: int = 100) -> str:
    """Words that name sections choose those. Other words choose the items that have one of them, in name or text."""
    sections = [section for section in SECTIONS if section in words] or SECTIONS
    wanted, parts = [word.lower() for word in words if word not in SECTIONS], []
    for section in sections:
        lines = []
        for name, description in _items(section):
            if not wanted or any(word in f"{name} {description}".lower() for word in wanted):
                paragraphs = (
                    textwrap.wrap(paragraph, width - 4, break_on_hyphens=False) for paragraph in description.split("\n")
                )
                lines += [name, *(f"    {line}" for paragraph in paragraphs for line in paragraph)]
        if lines:
            heading = f"# {section.title()}\n" if len(sections) > 1 else ""
            parts.append(heading + "".join(f"{line}\n" for line in lines))
    return "\n".join(parts)
