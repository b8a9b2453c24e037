"""`mirlog graph`. Graphviz reads the DOT back, so these tests see what it would draw."""

import json
from pathlib import Path
from xml.etree import ElementTree

import pytest

import llvm
from helpers import run

SKIPS = Path(__file__).parents[2] / "examples" / "skips.mir"
NESTED = """\
define void @other() {
  ret void
}
define void @f(i1 %c) {
entry:
  br i1 %c, label %outer, label %a
outer:
  br label %inner
inner:
  br i1 %c, label %inner, label %latch
latch:
  br i1 %c, label %outer, label %b
a:
  br label %b
b:
  br i1 %c, label %a, label %end
end:
  ret void
}
"""
LABELS = ["entry", "outer", "inner", "latch", "a", "b", "end"]


def drawn(*args):
    """The blocks of each loop, the label of each block, and the attributes of each edge."""
    dot = run("graph", "-", "-f", "f", *args, input=NESTED).stdout
    graph = json.loads(llvm.tool("dot", "-Tjson0", text=dot).stdout)
    nodes = {each["_gvid"]: each for each in graph["objects"] if "nodes" not in each}
    names = {id: LABELS[int(node["name"][1:])] for id, node in nodes.items()}
    loops = [{names[id] for id in each["nodes"]} for each in graph["objects"] if "nodes" in each]
    edges = {(names[e["tail"]], names[e["head"]])[:: -1 if e.get("dir") == "back" else 1]: e for e in graph["edges"]}
    return loops, {names[id]: node["label"] for id, node in nodes.items()}, edges


def test_loops_and_back_edges():
    loops, blocks, edges = drawn()
    assert loops == [{"outer", "inner", "latch"}, {"inner"}]
    assert len(edges) == 10
    dashed = {
        edge: attributes.get("label", "").replace("&nbsp;", "")
        for edge, attributes in edges.items()
        if attributes.get("style") == "dashed"
    }
    assert dashed == {("inner", "inner"): "", ("latch", "outer"): "", ("a", "b"): "irreducible"}
    assert "br label %inner" in blocks["outer"]


def test_answers_are_marked():
    _, blocks, _ = drawn("-e", "loop_depth(Deep, N), N > 1")
    assert [name for name, label in blocks.items() if "Deep: 2" in label] == ["inner"]
    _, blocks, _ = drawn("-e", "I ~ `ret ...`", "--code", "marked")
    assert [name for name, label in blocks.items() if "ret void" in label or "br " in label] == ["end"]
    _, blocks, edges = drawn("-e", "loop_exit(_, From, To)")
    assert {edge for edge, attributes in edges.items() if "penwidth" in attributes} == {
        ("inner", "latch"),
        ("latch", "b"),
    }
    assert not any("From" in label for label in blocks.values())


def test_odd_names_stay_text():
    llvm.tool("dot", "-V")
    text = 'define void @"=a\\22,</b>\\0A\\5CN&amp;>];x[\\01\\FF"() {\n"<i>\\5C":\n  ret void ; <script>\n}\n'
    svg = run("graph", "-", "-e", "function(_F, Name), block(B, _F, _)", "--format", "svg", input=text).stdout
    shown = [each.text.strip() for each in ElementTree.fromstring(svg).iter("{http://www.w3.org/2000/svg}text")]
    name = '=a",</b>\\n\\N&amp;>];x[\\x01\\udcff'
    assert list(filter(None, shown)) == [f"@{name}", '%"<i>\\5C"', f"◂ B: {name}", "ret void ; <script>"]


@pytest.mark.parametrize(
    ("args", "message"),
    [
        ([], "name one of other, f"),
        (["-f", "othre"], "did you mean 'other'"),
        (["-f", "f", "-o", "f.ll"], "must end in"),
    ],
)
def test_misuse(args, message):
    done = run("graph", "-", *args, input=NESTED)
    assert (done.exit_code, message in done.stderr) == (2, True)


def test_the_output_is_named_for_its_format(tmp_path):
    llvm.tool("dot", "-V")
    run("graph", SKIPS, "-o", tmp_path / "a.svg")
    assert ElementTree.parse(tmp_path / "a.svg").getroot().tag.endswith("svg")
