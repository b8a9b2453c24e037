"""Globals: what they refer to, how they link across files, and the actions on them."""

import pytest

import mirlog

from helpers import ask, pipeline

MODULE = """$pair = comdat any

@table = internal constant [2 x ptr] [ptr @a, ptr getelementptr (i8, ptr @"b", i64 1)], section "s", align 16
@text = private constant [3 x i8] c"@a\\00" ; not @main
@other = external global i32 @same = alias void (), ptr @a

; Function Attrs: nounwind
define internal void @a() nounwind personality ptr @handler {
  ret void
}

define linkonce_odr void @b() comdat($pair) {
  ret void
}

declare i32 @handler(...)

define i32 @main() {
  %f = load ptr, ptr getelementptr (i8, ptr @table, i64 8)
  ret i32 0
}

!named = !{!0}
!0 = !{ptr @text, ptr getelementptr (i8, ptr @text, i64 1)}
"""

EDGES = "refers_to(_G, _H), global_value{id: _G, name: From}, global_value{id: _H, name: To}"


@pytest.fixture
def apply(tmp_path):
    def run(rules, text=MODULE):
        (tmp_path / "p.dl").write_text(rules)
        return mirlog.Pipeline(tmp_path / "p.dl").run(mirlog.parse(text, "in.ll"))

    return run


def test_globals_and_what_they_refer_to():
    module = mirlog.parse(MODULE, "in.ll")
    assert ask(module, "global_value(_G, Name, Kind, Linkage), global_type(_G, Type)") == {
        ("table", "variable", "internal", "[2 x ptr]"),
        ("text", "variable", "private", "[3 x i8]"),
        ("other", "variable", "external", "i32"),
        ("same", "alias", "external", "void ()"),
        ("a", "function", "internal", "void ()"),
        ("b", "function", "linkonce_odr", "void ()"),
        ("handler", "function", "external", "i32 (...)"),
        ("main", "function", "external", "i32 ()"),
    }
    assert ask(module, "is_declaration(G)") == {"@other in in.ll", "@handler in in.ll"}
    attributes = {("constant", ""), ("section", "s"), ("align", "16")}
    assert ask(module, 'global_value{id: _G, name: "table"}, global_attribute(_G, Name, Value)') == attributes
    assert ask(module, EDGES) == {("table", "a"), ("table", "b"), ("same", "a"), ("a", "handler"), ("main", "table")}


PROGRAM = {
    "a.ll": """declare void @strong()
        declare void @alias()
        define weak void @weak() { ret void }
        define internal void @own() { ret void }
        define void @main() { call void @strong() call void @weak() call void @own() call void @alias() ret void }""",
    "b.ll": """@alias = alias void (), ptr @own
        define void @strong() { ret void }
        define void @weak() { ret void }
        define internal void @own() { ret void }""",
    "data.ll": "@handlers = global ptr @strong\ndeclare void @strong()\n",
}


@pytest.mark.parametrize("is_stored", [False, True])
def test_files_link(tmp_path, monkeypatch, is_stored):
    monkeypatch.chdir(tmp_path)
    for name, text in PROGRAM.items():
        (tmp_path / name).write_text(text)
    source = [mirlog.parse(text, name) for name, text in PROGRAM.items()]
    if is_stored:
        source = mirlog.Database(tmp_path / "all.db")
        source.add(*PROGRAM)

    def rows(body):
        return {tuple(str(value).replace(f"{tmp_path}/", "") for value in row) for row in ask(source, body)}

    assert rows("called_function(Call, _F), function_global(_F, G)") == {
        ("@main:%0:0", "@strong in b.ll"),
        ("@main:%0:1", "@weak in b.ll"),
        ("@main:%0:2", "@own in a.ll"),
        ("@main:%0:3", "@own in b.ll"),
    }
    assert rows('called_function(Call, F), function(F, "strong")') == {("@main:%0:0", "@strong")}
    assert ("@handlers in data.ll", "@strong in b.ll") in rows("initializer_refers_to(G, _H), resolves_to(_H, Target)")


def test_erasing_leaves_the_rest_as_it_is(apply):
    rules = 'erase_global(G) :- global_value{id: G, name: Name}, Name in ["text", "table", "a", "b", "same", "main"].'
    result = apply(rules)
    assert result.changed
    assert result.module.text().split() == [
        "@other",
        "=",
        "external",
        "global",
        "i32",
        "declare",
        "i32",
        "@handler(...)",
        "!named",
        "=",
        "!{!0}",
        "!0",
        "=",
        "!{null,",
        "ptr",
        "getelementptr",
        "(i8,",
        "ptr",
        "poison,",
        "i64",
        "1)}",
    ]


def test_what_is_still_used_cannot_be_erased(apply):
    with pytest.raises(mirlog.Error, match=r"erase_global by the rule at .*p.dl:1 .* @main still refers to @table"):
        apply('erase_global(G) :- global_value{id: G, name: "table"}.')


def test_creating(apply):
    rules = """
        create_global(`@pointer = global ptr {G}`) :- global_value{id: G, name: "a"}.
        create_global(`declare void @a()`) :- true.
        create_global(`define i32 @handler(...) {
                         ret i32 1
                       }`) :- true."""
    module = apply(rules).module
    assert module.text().endswith("\n@pointer = global ptr @a\n\ndefine i32 @handler(...) {\n  ret i32 1\n}\n")
    assert ask(module, "is_declaration(G)") == {"@other in in.ll"}
    assert ask(module, "function(_, Name)") == {"a", "b", "main", "handler"}


def test_a_global_is_created_in_one_way(apply):
    with pytest.raises(mirlog.Error, match="@n is created in two ways"):
        apply("create_global(`@n = global i32 {N}`) :- N = range(0, 2).")


def test_a_repeated_phase_sees_the_references_of_unchanged_functions(apply):
    text = """define internal void @leaf() {\n  %a = add i32 1, 2\n  %b = add i32 %a, 2\n  ret void\n}
        define void @main() {\n  call void @leaf()\n  ret void\n}"""
    rules = """.phase sweep until stable
        erase(I) :- result(I, R), !use(_, R, _).
        erase_global(G) :- discardable(G), !refers_to(_, G)."""
    assert ask(apply(rules, text).module, "function(_, Name)") == {"leaf", "main"}


PRINTED = """@dead = internal global i32 0
@live = global i32 0

; Function Attrs: nounwind
define internal void @first() nounwind {
  ret void
}

define void @second() {
  ret void
}

; Function Attrs: nounwind
declare void @third() nounwind
"""


@pytest.mark.parametrize(("mark", "newline"), [("", "\n"), ("\ufeff", "\r\n")])
def test_what_is_erased_takes_its_lines_with_it(mark, newline):
    module = mirlog.parse(mark + PRINTED.replace("\n", newline), "in.ll")
    expected = "@live = global i32 0\n\ndefine void @second() {\n  ret void\n}\n\n"
    assert pipeline("globaldce", "dce").run(module).module.text() == mark + expected.replace("\n", newline)


def test_a_module_may_have_no_functions():
    module = mirlog.parse("@a = internal global i8 0\ndefine internal void @f() {\n  ret void\n}\n@b = global i8 0\n")
    assert pipeline("globaldce", "dce", "globaldce").run(module).module.text() == "@b = global i8 0\n"


def test_a_linkage_is_not_taken_for_a_flag_of_mir(apply):
    text = apply("create_global(`@n = internal global i64 0`) :- true.").module.text()
    assert "\n@n = internal global i64 0\n" in text
