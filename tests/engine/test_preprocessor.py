"""Includes, macros, pragmas and souffle's flags. Expected rows are Soufflé 2.5's."""

import pytest

import mirlog

from helpers import cli


def rows(program, **options):
    return {value for (value,) in mirlog.Datalog(program, **options).run()["r"]}


def save(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)


@pytest.mark.parametrize(
    "text", ["what??!", "???=", "a??/ b", "it's N's", "/* N */ // N", "a\fb\vc\x85d\u2028e", "two  spaces", "# if"]
)
def test_a_string_is_left_alone(text):
    assert rows(f'#define N 1\n#define SAME "{text}"\nr("{text}"). r(SAME).\n.output r') == {text}


@pytest.mark.parametrize(
    "line",
    [
        '#line 10 "other.dl"',
        "#line 10",
        '# 10 "other.dl" 2',
        "#pragma mark",
        "#",
        "// really??/",
        '.pragma "RamSIPS" "max-bound"',
        '.pragma "no-warn"',
    ],
)
def test_lines_without_an_effect_on_the_rows(line):
    assert rows(f"#define N 1\n{line}\nr(N).\n.output r") == {1}


@pytest.mark.parametrize(("fact", "value"), [("r(RAM_DOMAIN_SIZE).", 64), ("r(__LINE__).", 1), ("r(1\\\n2).", 12)])
def test_a_file_needs_no_directive_to_be_preprocessed(fact, value):
    assert rows(f"{fact}\n.output r") == {value}


@pytest.mark.parametrize("start", ["", "#define UNUSED 1\n"])
def test_a_template_may_have_a_line_that_starts_with_a_hash(start):
    text = start + "wanted(`\n  %x = add i32 1, 2\n  #dbg_value(i32 %x, !5, !DIExpression(), !6)\n`).\n"
    with pytest.raises(mirlog.Error) as raised:
        mirlog.Datalog(text)
    assert [d.message for d in raised.value.diagnostics] == ["templates are not available in plain Datalog"]


def test_messages_follow_a_line_directive_and_includes_do_not(tmp_path):
    save(tmp_path, {"main.dl": '#line 10 "gone/other.dl"\n.include "part.dl"\nr(X) :- q(X).', "part.dl": "p(1)."})
    with pytest.raises(mirlog.Error) as raised:
        mirlog.Datalog(tmp_path / "main.dl")
    assert [d.span[:3] for d in raised.value.diagnostics] == [("gone/other.dl", 11, 9)]


def test_a_file_knows_the_name_that_it_was_included_by(tmp_path):
    main = '#include "lib/outer.dl"\n.output r'
    save(
        tmp_path, {"main.dl": main, "lib/outer.dl": '#include "inner.dl"\nr(__FILE__).', "lib/inner.dl": "r(__FILE__)."}
    )
    assert rows(tmp_path / "main.dl") == {"lib/outer.dl", "inner.dl"}


def test_a_string_that_spans_lines_holds_no_directive():
    assert rows('r("a #1\n#if").\n.output r') == {"a #1\n#if"}


def test_a_warning_directive_warns():
    (warning,) = mirlog.Datalog("r(1).\n#warning mind this\n").warnings
    assert (warning.span.line, warning.message) == (2, "#warning mind this")


@pytest.mark.parametrize("directive", ['#include "part.dl"', "#include <part.dl>", '.include "part.dl"'])
def test_the_first_include_folder_that_has_the_file_wins_even_after_a_cached_run(tmp_path, directive):
    save(tmp_path, {"main.dl": f"{directive}\n.output r", "second/part.dl": "r(2)."})
    folders = [tmp_path / "first", tmp_path / "second"]
    assert rows(tmp_path / "main.dl", include_dirs=folders) == {2}
    save(tmp_path, {"first/part.dl": "r(1)."})
    assert rows(tmp_path / "main.dl", include_dirs=folders) == {1}
    assert rows(tmp_path / "main.dl", include_dirs=folders[::-1]) == {2}


def test_macros_reach_a_file_without_directives():
    assert rows("r(N).\n.output r", macros={"N": 3}) == {3}
    assert rows("r(N).\n.output r", macros={"N": 4}) == {4}
    with pytest.raises(mirlog.Error, match="a macro is NAME"):
        rows("r(1).", macros={"1N": 4})


def test_souffles_flags(tmp_path):
    program = '#include "part.dl"\n.decl absent(n: number) input\nr(N) :- absent(N), absent(Lone).\n.output r'
    save(tmp_path, {"main.dl": program, "lib/part.dl": "#ifdef ON\nr(ON + A + TWICE(B)).\n#endif"})
    flags = ["-Ilib", "-MON", "-M", "A=10 B=100 TWICE(x)=2*x", "-c", "-m*", "-jauto"]
    done = cli("run", "main.dl", *flags, "-w", cwd=tmp_path)
    assert (done.returncode, done.stderr) == (0, "")
    assert (tmp_path / "r.csv").read_text() == "211\n"
    done = cli("run", "main.dl", *flags, cwd=tmp_path)
    assert "'Lone' is used only once" in done.stderr
    assert "cannot read absent.facts" in done.stderr
    assert "cannot read misspelt/absent.facts" in cli("run", "main.dl", *flags, "-w", "-Fmisspelt", cwd=tmp_path).stderr


def test_pragmas_name_the_folders_that_the_caller_does_not(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save(tmp_path, {"in/r.facts": "1\n", "r.facts": "2\n"})
    program = mirlog.Datalog('.pragma "fact-dir" "in"\n.pragma "output-dir" "out"\n.decl r(n: number) input output')
    program.run_files()
    program.run_files(".", ".")
    assert [(tmp_path / name).read_text() for name in ("out/r.csv", "r.csv")] == ["1\n", "2\n"]
