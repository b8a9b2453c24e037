"""Values for the `.param`s of rules."""

from collections.abc import Iterable, Mapping

from ..engine import Misuse, Program, suggestion

Settings = Mapping[str, object]


def spelt(settings: Settings | None) -> dict[str, str]:
    return {name: str(int(value) if isinstance(value, bool) else value) for name, value in (settings or {}).items()}


def check_settings(settings: Settings | None, programs: Iterable[Program]) -> None:
    known = sorted({name for program in programs for name in program.schema.parameters})
    if unknown := set(settings or ()).difference(known):
        name = min(unknown)
        hint = suggestion(name, known) or (f"; they have {', '.join(known)}" if known else "")
        raise Misuse.of("--set", f"the rules have no parameter '{name}'{hint}")
