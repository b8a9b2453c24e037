"""Turns the values from `--set NAME=VALUE`, or from `settings` in Python, into text for the rules' `.param`s."""

from collections.abc import Iterable, Mapping

from ..engine import Misuse, Program, suggestion

Settings = Mapping[str, object]


def spelt(settings: Settings | None) -> dict[str, str]:
    """Each value as the text that `--set` would give. Rules have no booleans, so those become 0 and 1."""
    return {name: str(int(value) if isinstance(value, bool) else value) for name, value in (settings or {}).items()}


def check_settings(settings: Settings | None, programs: Iterable[Program]) -> None:
    """Refuse a name that none of the programs has as a parameter."""
    known = sorted({name for program in programs for name in program.schema.parameters})
    if unknown := set(settings or ()).difference(known):
        name = min(unknown)
        hint = suggestion(name, known) or (f"; they have {', '.join(known)}" if known else "")
        raise Misuse.of("--set", f"the rules have no parameter '{name}'{hint}")
