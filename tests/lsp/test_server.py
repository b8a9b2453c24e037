"""A scripted exchange with `mirlog lsp`, in the protocol's own JSON."""

import itertools
import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from mirlog.rules import LIBRARY

ROOT = Path(__file__).parents[2]
RULES = """\
// A NOP inside a loop.
slow(I, Header) :- I ~ `S_NOP`, instr{id: I, block: B}, loop_block(Header, B).
erase(I) :- slow(I, _).
"""


class Editor:
    def __init__(self, process):
        self._process, self._numbers = process, itertools.count(1)

    def send(self, method, params, **more):
        body = json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **more}).encode()
        self._process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self._process.stdin.flush()

    def receive(self, is_wanted):
        while True:
            headers = dict(line.split(b": ") for line in iter(lambda: self._process.stdout.readline().strip(), b""))
            message = json.loads(self._process.stdout.read(int(headers[b"Content-Length"])))
            if is_wanted(message):
                return message

    def request(self, method, params):
        number = next(self._numbers)
        self.send(method, params, id=number)
        return self.receive(lambda message: message.get("id") == number)["result"]

    def open(self, path, text):
        self.uri, self.text, self._version = path.as_uri(), text, 1
        document = {"uri": self.uri, "languageId": "mirlog", "version": 1, "text": text}
        self.send("textDocument/didOpen", {"textDocument": document})
        return self._diagnostics()

    def change(self, text):
        self.text, self._version = text, self._version + 1
        document = {"uri": self.uri, "version": self._version}
        self.send("textDocument/didChange", {"textDocument": document, "contentChanges": [{"text": text}]})
        return self._diagnostics()

    def _diagnostics(self):
        published = self.receive(lambda message: message.get("params", {}).get("uri") == self.uri)
        return published["params"]["diagnostics"]

    def ask(self, what, behind):
        """With the cursor behind the last occurrence of some text."""
        lines = self.text[: self.text.rindex(behind) + len(behind)].split("\n")
        position = {"line": len(lines) - 1, "character": len(lines[-1])}
        return self.request(f"textDocument/{what}", {"textDocument": {"uri": self.uri}, "position": position})

    def completions(self, behind):
        return [item["label"] for item in self.ask("completion", behind)["items"]]


@pytest.fixture(scope="module")
def editor():
    command = [sys.executable, "-P", "-m", "mirlog", "lsp"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        editor = Editor(process)
        editor.request("initialize", {"processId": None, "rootUri": None, "capabilities": {}})
        editor.send("initialized", {})
        yield editor
        editor.request("shutdown", None)
        editor.send("exit", None)
        assert process.wait(30) == 0


def extent(line, start, end):
    return {"start": {"line": line, "character": start}, "end": {"line": line, "character": end}}


def test_errors_come_and_go_as_one_types(editor, tmp_path):
    assert editor.open(tmp_path / "never saved.dl", RULES) == []
    [error] = editor.change(RULES.replace("loop_block", "loop_blok"))
    assert error["message"] == "unknown relation 'loop_blok'; did you mean 'loop_block'?"
    assert (error["range"], error["severity"]) == (extent(1, 56, 65), 1)
    [warning] = editor.change(RULES.replace("I, _", "I, Unused"))
    assert (warning["range"], warning["severity"]) == (extent(2, 20, 26), 2)
    assert editor.change(RULES.replace("\n", "\r\n")) == []


def test_columns_count_utf_16_units(editor, tmp_path):
    [error] = editor.open(tmp_path / "a.dl", "/* 😀 */ a(X) :- nothing(X).")
    assert error["range"] == extent(0, 17, 24)


def test_an_error_in_an_imported_file_names_its_place(editor, tmp_path):
    (tmp_path / "other.dl").write_text("\nbroken(")
    [error] = editor.open(tmp_path / "a.dl", '.import "other.dl"')
    assert error["message"].startswith(f"{tmp_path}/other.dl:2:")
    assert error["relatedInformation"][0]["location"]["uri"] == (tmp_path / "other.dl").as_uri()


def test_hover(editor, tmp_path):
    editor.open(tmp_path / "a.dl", RULES + "sets_scc(I) :- I ~ `S_AND_B32`.")

    def hover(behind):
        return editor.ask("hover", behind)["contents"]["value"]

    assert hover("loop_bl").startswith("```mirlog\nloop_block(header: Block, block: Block)\n```\nBlock is in the loop")
    assert hover("slo").lower() == "```mirlog\nslow(i: instr, header: block)\n```\na nop inside a loop."
    assert "- Implicit defs: `$scc`" in hover("S_AND")
    assert editor.ask("hover", "inside a loo") is None


def test_definitions(editor, tmp_path):
    editor.open(tmp_path / "a.dl", RULES + ".init tree = DominatorTree\nup(B) :- tree.parent(B, _).")
    assert editor.ask("definition", "slo") == {"uri": editor.uri, "range": extent(1, 0, 4)}
    for behind, file, declaration in [
        ("loop_bl", "cfg/loops.dl", ".decl loop_block("),
        ("Dominator", "cfg/dominators.dl", ".comp DominatorTree"),
        ("tree.par", "cfg/dominators.dl", ".decl parent("),
    ]:
        found = editor.ask("definition", behind)
        assert found["uri"] == (LIBRARY / file).as_uri()
        assert declaration in (LIBRARY / file).read_text().split("\n")[found["range"]["start"]["line"]]


def test_completion_in_a_rule_that_is_not_finished(editor, tmp_path):
    editor.open(tmp_path / "a.dl", RULES)
    assert editor.change(RULES + "a(I) :- slo, loop_ex, loop_latch{header: H, }, I ~ `S_CBRANCH_EXECZ")
    assert editor.completions("slo") == ["slow"]
    assert "loop_exit" in editor.completions("loop_ex")
    assert editor.completions("header: H, ") == ["header", "latch"]
    assert {"S_CBRANCH_EXECZ", "S_CBRANCH_EXECNZ"} <= set(editor.completions("`S_CBRANCH_EXEC"))
    assert editor.completions("// A NOP in") == []


def test_the_textmate_grammar_knows_each_directive_and_word_of_the_language():
    grammar = (ROOT / "engine/syntax/grammar.lark").read_text()
    words = re.findall(r'"([a-z][-a-z_]+)"', grammar) + re.findall(r"/\\(\.[a-z_]+)", grammar)
    patterns = json.loads((ROOT / "editors/vscode/mirlog.tmLanguage.json").read_text())["patterns"]
    known = [each["match"] for each in patterns if re.match("keyword|storage|support|constant", each["name"])]
    unknown = {word for word in words if not any(re.match(pattern, f"{word} (") for pattern in known)}
    assert unknown == {"recursive_iteration_cnt"}  # It is parsed only to be refused.
