"""Speaks the Language Server Protocol on standard input and output, for an editor that has started `mirlog lsp`.

It only translates. `Assistant` works out the errors, the completions and the other answers about a rule file.
"""

import asyncio
import importlib.metadata
import re
import sys
from pathlib import Path

from lsprotocol import types
from pygls.lsp.server import LanguageServer
from pygls.workspace import TextDocument

from ..engine import Diagnostic, Dialect, Span
from .assistant import MOST_OPCODES, Assistant

_PAUSE_SECONDS = 0.2
"""A file is checked once typing has paused for so long."""

_TOKEN = re.compile(r"\w+(?:\.\w+)*|.?")
_SEVERITIES = {
    "error": types.DiagnosticSeverity.Error,
    "warning": types.DiagnosticSeverity.Warning,
    "note": types.DiagnosticSeverity.Information,
}
_KINDS = {
    "relation": types.CompletionItemKind.Function,
    "column": types.CompletionItemKind.Field,
    "opcode": types.CompletionItemKind.Constant,
}


class _Server(LanguageServer):
    def __init__(self, dialect: Dialect) -> None:
        super().__init__("mirlog", importlib.metadata.version("mirlog"))
        self.dialect = dialect
        self.assistants: dict[str, Assistant] = {}
        """One for each open file, by its URI."""

    def check(self, uri: str) -> None:
        document = self.workspace.get_text_document(uri)
        unsaved = {each.path: each.source.replace("\r\n", "\n") for each in self.workspace.text_documents.values()}
        found = [self._diagnostic(document, each) for each in self.assistants[uri].check(unsaved)]
        self.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, found, document.version))

    def place(self, uri: str, position: types.Position) -> tuple[Assistant, str, int]:
        """The assistant of a file, its text, and the offset of a position in that."""
        document = self.workspace.get_text_document(uri)
        return self.assistants[uri], document.source, document.offset_at_position(position)

    def location(self, span: Span) -> types.Location:
        """A span is only a start, so the range is that of the word there."""
        line, column = max(span.line - 1, 0), max(span.column - 1, 0)
        word = _TOKEN.findall(span.text, column)[0]
        units = self.workspace.position_codec.client_num_units
        start = units(span.text[:column])
        extent = types.Range(types.Position(line, start), types.Position(line, start + units(word)))
        return types.Location(Path(span.file).absolute().as_uri(), extent)

    def _diagnostic(self, document: TextDocument, diagnostic: Diagnostic) -> types.Diagnostic:
        """A diagnostic in an imported file is shown on the first line, with its real place as a note."""
        span, message, severity, notes = diagnostic
        if span.file != document.path:
            notes = ((span, message), *notes)
            message = f"{span}: {message}"
            span = Span(document.path)
        related = [types.DiagnosticRelatedInformation(self.location(where), note) for where, note in notes]
        return types.Diagnostic(
            self.location(span).range, message, _SEVERITIES[severity], source="mirlog", related_information=related
        )


def _opened(ls: _Server, params: types.DidOpenTextDocumentParams) -> None:
    uri = params.text_document.uri
    ls.assistants[uri] = Assistant(ls.workspace.get_text_document(uri).path, ls.dialect)
    ls.check(uri)


async def _changed(ls: _Server, params: types.DidChangeTextDocumentParams) -> None:
    await asyncio.sleep(_PAUSE_SECONDS)
    uri = params.text_document.uri
    if uri in ls.assistants and ls.workspace.get_text_document(uri).version == params.text_document.version:
        ls.check(uri)


def _saved(ls: _Server, _params: types.DidSaveTextDocumentParams) -> None:
    """Any open file may import the one that was saved."""
    for uri in ls.assistants:
        ls.check(uri)


def _closed(ls: _Server, params: types.DidCloseTextDocumentParams) -> None:
    del ls.assistants[params.text_document.uri]
    ls.text_document_publish_diagnostics(types.PublishDiagnosticsParams(params.text_document.uri, []))


def _hover(ls: _Server, params: types.HoverParams) -> types.Hover | None:
    assistant, text, offset = ls.place(params.text_document.uri, params.position)
    description = assistant.describe(text, offset)
    return types.Hover(types.MarkupContent(types.MarkupKind.Markdown, description)) if description else None


def _definition(ls: _Server, params: types.DefinitionParams) -> types.Location | None:
    assistant, text, offset = ls.place(params.text_document.uri, params.position)
    span = assistant.definition(text, offset)
    return ls.location(span) if span else None


def _completion(ls: _Server, params: types.CompletionParams) -> types.CompletionList:
    assistant, text, offset = ls.place(params.text_document.uri, params.position)
    typed, choices = assistant.complete(text, offset)
    end = params.position
    start = types.Position(end.line, end.character - ls.workspace.position_codec.client_num_units(typed))
    items = [
        types.CompletionItem(
            choice.text,
            kind=_KINDS[choice.kind],
            detail=choice.detail,
            documentation=choice.documentation,
            text_edit=types.TextEdit(types.Range(start, end), choice.text),
        )
        for choice in choices
    ]
    return types.CompletionList(is_incomplete=len(items) == MOST_OPCODES, items=items)


def serve(dialect: Dialect) -> None:
    """Answer one editor, until it says to exit or closes the input."""
    server = _Server(dialect)
    server.feature(types.TEXT_DOCUMENT_DID_OPEN)(_opened)
    server.feature(types.TEXT_DOCUMENT_DID_CHANGE)(_changed)
    server.feature(types.TEXT_DOCUMENT_DID_SAVE)(_saved)
    server.feature(types.TEXT_DOCUMENT_DID_CLOSE)(_closed)
    server.feature(types.TEXT_DOCUMENT_HOVER)(_hover)
    server.feature(types.TEXT_DOCUMENT_DEFINITION)(_definition)
    server.feature(types.TEXT_DOCUMENT_COMPLETION, types.CompletionOptions(trigger_characters=["{", "`"]))(_completion)
    with open(sys.stdout.fileno(), "wb", closefd=False) as output:  # pygls closes the stream that it is given.
        server.start_io(stdout=output)
