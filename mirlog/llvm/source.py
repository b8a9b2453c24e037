"""What the text of a module of LLVM IR says about its target, and how it is prepared for llc."""

import re

_DEFINITION = re.compile(rb"(?m)^[ \t]*define\b.*")
_BODY = re.compile(rb"(?ms)^define\b.*?^\}")
_NUMBERED = re.compile(rb'"[^"\n]*"|%(\d+)\b')
_GROUP = re.compile(rb"(?m)^[ \t]*attributes\s+(#\d+)\s*=(.*)")


def function_attribute(text: bytes, name: str) -> list[str]:
    """The value of a string attribute for each function that is defined, which is "" where it has none."""
    groups = dict(_GROUP.findall(text))
    attribute = re.compile(rb'"%s"\s*=\s*"([^"]*)"' % name.encode())
    values = []
    for line in _DEFINITION.findall(text):
        found = attribute.search(line + b"".join(groups.get(each, b"") for each in re.findall(rb"#\d+", line)))
        values.append(found[1].decode(errors="replace") if found else "")
    return values


def with_named_allocas(text: bytes) -> bytes:
    """MIR ties a stack object to its alloca by name. Gaps in the numbers of the other values do no harm."""

    def renamed(body: re.Match[bytes]) -> bytes:
        allocas = set(re.findall(rb"(?m)^\s*%(\d+) = alloca\b", body[0]))
        return _NUMBERED.sub(lambda found: b"%alloca." + found[1] if found[1] in allocas else found[0], body[0])

    return _BODY.sub(renamed, text)


def target_abi(text: bytes) -> str:
    found = re.search(rb'!"target-abi",\s*!"([^"]*)"', text)
    return found[1].decode(errors="replace") if found else ""
