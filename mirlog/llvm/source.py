"""Reads target options from the text of LLVM IR, and prepares it for llc, before splice.py stops llc on it.

This works on bytes with regular expressions, so that an input which only llc needs to understand is never parsed.
"""

import re

_DEFINITION = re.compile(rb"(?m)^[ \t]*define\b.*")
_BODY = re.compile(rb"(?ms)^define\b.*?^\}")
_NUMBERED = re.compile(rb'"[^"\n]*"|%(\d+)\b')  # Strings match too, so that nothing inside them does.
_ATTRIBUTE_GROUP = re.compile(rb"(?m)^[ \t]*attributes\s+(#\d+)\s*=(.*)")


def function_attribute(text: bytes, name: str) -> list[str]:
    """The value of a string attribute for each function that is defined, which is "" where it has none."""
    groups = dict(_ATTRIBUTE_GROUP.findall(text))
    attribute = re.compile(rb'"%s"\s*=\s*"([^"]*)"' % name.encode())
    values = []
    for line in _DEFINITION.findall(text):
        from_groups = b"".join(groups.get(group, b"") for group in re.findall(rb"#\d+", line))
        found = attribute.search(line + from_groups)
        values.append(found[1].decode(errors="replace") if found else "")
    return values


def with_named_allocas(text: bytes) -> bytes:
    """Rename each numbered alloca, so that `%3` becomes `%alloca.3`.

    MIR ties a stack object to its alloca by name, so a resumed llc would lose the tie to an unnamed one. The gaps that
    this leaves in the numbers of the other values do no harm.
    """

    def renamed(body: re.Match[bytes]) -> bytes:
        allocas = set(re.findall(rb"(?m)^\s*%(\d+) = alloca\b", body[0]))
        return _NUMBERED.sub(lambda found: b"%alloca." + found[1] if found[1] in allocas else found[0], body[0])

    return _BODY.sub(renamed, text)


def target_abi(text: bytes) -> str:
    found = re.search(rb'!"target-abi",\s*!"([^"]*)"', text)
    return found[1].decode(errors="replace") if found else ""
