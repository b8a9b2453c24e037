"""Answers each entry of `mirlog repl`, and remembers the rules that were entered. It knows nothing of terminals."""

import itertools
import json
import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from ..api import Pipeline, Query, Step, render_rows, unified_diff
from ..engine import Diagnostic, Error, Span, plural, read_text, suggestion, supplied
from ..language import library_entries
from .corpus import Corpus
from .listing import list_library

HELP = """\
edge(A, B), back_edge(B, _)    A query. It may name things, as in edge(@f:bb.0, To).
big(B) :- instr(_, B, 9).      A rule, a fact or a directive, which stays for the session.
:why QUERY, :why-not QUERY     The proofs of its first answers, or where it fails.
:diff                          What the session's actions would change. No file is written.
:rules, :undo, :save FILE      Show the session's rules, drop the last entry, or write them to a new file.
:list WORD...                  The shipped relations, passes and actions that have one of these words.
:limit N                       The rows to show.
:quit                          Or Ctrl-D. Tab completes, and the arrow keys recall earlier entries.
"""

_FILE = "<session>"
_PROOFS = 3
_QUOTED = re.compile(r'"(?:\\.|[^"\\])*"|`[^`]*`|//[^\n]*|/\*.*?\*/', re.DOTALL)
_DEFINED = re.compile(r"(?m)^(?:\.decl\s+)?(\w+)\s*\(")


def is_complete(entry: str) -> bool:
    """Whether an entry can end here. A blank line ends any."""
    code = _QUOTED.sub(lambda found: "" if found[0][0] == "/" else "0", entry).strip()
    is_open = "`" in code or sum(map(code.count, "([{")) > sum(map(code.count, ")]}")) or code.endswith((",", ";"))
    is_unfinished_rule = (":-" in code or code.startswith("@[")) and not code.endswith(".")
    return entry.endswith("\n") or not (is_open or is_unfinished_rule)


class Session:
    """`files` are rule files, which are read again for each entry. `rules` has the keywords of `Query`."""

    def __init__(self, corpus: Corpus, files: Sequence[str], rules: dict[str, Any]) -> None:
        self.corpus = corpus
        self._files = files
        self._rules = rules
        self._entries: list[str] = []
        self._limit = 40
        self._warned: set[Diagnostic] = set()
        self.commands: dict[str, Callable[[str], str]] = {
            ":why": lambda body: self._explain(body, Query.why) or "This does not hold.\n",
            ":why-not": lambda body: self._explain(body, Query.why_not),
            ":diff": self._diff,
            ":rules": lambda _: self._text(),
            ":undo": lambda _: f"Dropped {self._entries.pop()}\n" if self._entries else "There is no rule to drop.\n",
            ":save": self._save,
            ":list": lambda words: list_library(*words.split()) or "Nothing that is shipped has such a word.\n",
            ":limit": self._set_limit,
            ":help": lambda _: HELP,
            ":quit": self._quit,
        }

    def own_relations(self) -> set[str]:
        texts = [self._text(), *(read_text(Path(file)) for file in self._files if os.path.isfile(file))]
        return {name for text in texts for name in _DEFINED.findall(text)}

    def enter(self, entry: str) -> str:
        """The reply. An entry that raises `Error` changes nothing, and `:quit` raises EOFError."""
        entry = entry.strip()
        code = _QUOTED.sub("", entry).strip()
        if entry.startswith(":"):
            name, argument = [*entry.split(maxsplit=1), ""][:2]
            if name not in self.commands:
                raise Error.at(
                    Span(name), f"there is no such command{suggestion(name, self.commands) or '; try :help'}"
                )
            return self.commands[name](argument)
        if not code:
            return ""
        if ":-" in code or code.startswith((".", "@[", "#")) or self._is_fact(code):
            return self._define(entry)
        with self._with_rules():
            columns, rows = self.corpus.answers(self._query(entry))
        more = f", of which :limit shows {self._limit}" if len(rows) > self._limit else ""
        count = f"({plural(len(rows), 'row')}{more})\n" if columns else ""
        return render_rows(columns, rows[: self._limit]) + count

    def _is_fact(self, code: str) -> bool:
        """A query may end in a full stop too, but it has variables or asks about a shipped relation."""
        found = re.match(r"(\w+)\s*\(([^A-Za-z_@]*)\)\s*\.", code)
        return bool(found and all(entry.name != found[1] for entry in library_entries()))

    def _text(self) -> str:
        return "".join(f"{entry}\n" for entry in self._entries)

    def _with_rules(self, more: str = "") -> AbstractContextManager[None]:
        return supplied({os.path.abspath(_FILE): self._text() + more}, os.getcwd())

    def _query(self, body: str) -> Query:
        files = [*self._files, _FILE] if self._entries else self._files
        return Query(body, *files, **self._rules)

    def _define(self, entry: str) -> str:
        with self._with_rules(f"{entry}\n"):
            warnings = Query("true", *self._files, _FILE, **self._rules).warnings
        self._entries.append(entry)
        fresh = [warning for warning in warnings if warning not in self._warned]
        self._warned.update(fresh)
        return "".join(f"{warning}\n" for warning in fresh)

    def _explain(self, body: str, ask: Callable[[Query, Any], Iterator[Step]]) -> str:
        with self._with_rules():
            steps = ask(self._query(body), self.corpus.modules)
            return "\n".join(f"{step}\n" for step in itertools.islice(steps, _PROOFS if ask is Query.why else None))

    def _includes(self) -> str:
        return "".join(f".include {json.dumps(os.path.abspath(file), ensure_ascii=False)}\n" for file in self._files)

    def _diff(self, _: str) -> str:
        with self._with_rules(self._includes()):
            pipeline = Pipeline(Path(_FILE), **self._rules)
        replies = []
        for module in self.corpus.modules:
            result = pipeline.run(module)
            replies += [f"{report}\n" for report in result.reports]
            if result.changed:
                replies.append(unified_diff(module.file, module.text(), result.module.text()))
        return "".join(replies) or "Nothing would change.\n"

    def _save(self, name: str) -> str:
        try:
            with open(os.path.expanduser(name), "x", encoding="utf-8", errors="surrogateescape") as file:
                file.write(self._includes() + self._text())
        except OSError as error:
            raise Error.at(Span(name or ":save"), f"cannot write a new file here: {error.strerror}") from None
        return ""

    def _set_limit(self, number: str) -> str:
        if not re.fullmatch(r"[0-9]{1,18}", number):
            raise Error.at(Span(":limit"), "expected a number of rows")
        self._limit = int(number)
        return ""

    def _quit(self, _: str) -> str:
        raise EOFError
