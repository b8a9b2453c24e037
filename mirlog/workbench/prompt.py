"""Reads the entries of `mirlog repl` from a terminal, with editing, history and completion. session.py answers them."""

import functools
import re
from collections.abc import Iterator
from contextlib import suppress

import platformdirs
from prompt_toolkit import PromptSession
from prompt_toolkit.completion import CompleteEvent, Completer, Completion
from prompt_toolkit.document import Document
from prompt_toolkit.history import FileHistory, History, InMemoryHistory
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent

from ..api import Query
from ..engine import Error
from ..language import ACTIONS, library_entries
from .session import Session, is_complete

_WORD = re.compile(r"(?:^:[\w-]*|@[-\w$.]*(?::[-\w$.%]*)?|[\w.]*)$")


class SessionCompleter(Completer):
    """Commands, relations, the input's functions and blocks after `@`, and its opcodes between quotes."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._values = functools.cache(self._ask)

    def _ask(self, body: str) -> list[str]:
        with suppress(Error):
            _, rows = self._session.corpus.answers(Query(body))
            return list(dict.fromkeys(str(row[-1]) for row in rows))
        return []

    def get_completions(self, document: Document, _event: CompleteEvent) -> Iterator[Completion]:
        text = document.text_before_cursor
        word = "".join(_WORD.findall(text)[:1])
        for choice, meaning in self._choices(text, word).items():
            if choice.startswith(word):
                yield Completion(choice, -len(word), display_meta=meaning)

    def _choices(self, text: str, word: str) -> dict[str, str]:
        if word.startswith(":"):
            return dict.fromkeys(self._session.commands, "")
        if word.startswith("@"):
            function, colon, _ = word.partition(":")
            return dict.fromkeys(self._values(f"block(B, {function}, _)" if colon else "function(F, _)"), "")
        if text.count("`") % 2 or text.count('"') % 2:
            return dict.fromkeys(self._values("opcode(_, Name)"), "")
        declarations = (entry for entry in library_entries() if entry.kind == "decl")
        shipped = (entry for entry in declarations if entry.doc or entry.path == ACTIONS)
        own = dict.fromkeys(self._session.own_relations(), "")
        return dict(sorted(({entry.name: entry.signature for entry in shipped} | own).items()))


def _history() -> History:
    with suppress(OSError):
        path = platformdirs.user_state_path("mirlog", ensure_exists=True) / "history"
        path.touch(0o600)
        return FileHistory(path)
    return InMemoryHistory()


def entries(session: Session) -> Iterator[str]:
    keys = KeyBindings()

    @keys.add("enter")
    def _(event: KeyPressEvent) -> None:
        buffer = event.current_buffer
        if is_complete(buffer.text):
            buffer.validate_and_handle()
        else:
            buffer.insert_text("\n")

    prompt: PromptSession[str] = PromptSession(
        "?- ",
        multiline=True,
        prompt_continuation="   ",
        history=_history(),
        completer=SessionCompleter(session),
        complete_while_typing=False,
        key_bindings=keys,
    )
    with suppress(EOFError):
        while True:
            with suppress(KeyboardInterrupt):
                yield prompt.prompt()
