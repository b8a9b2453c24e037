import gzip
import random

import pytest

import mirlog

from helpers import cli


def run(tmp_path, program, **files):
    for name, data in files.items():
        (tmp_path / f"{name}.facts").write_bytes(data if isinstance(data, bytes) else data.encode())
    mirlog.Datalog(program).run_files(tmp_path, tmp_path / "out")
    return {path.name: sorted(path.read_bytes().splitlines()) for path in (tmp_path / "out").iterdir()}


COPY = ".decl a(n: number, s: symbol) input output"


@pytest.mark.parametrize(
    "data",
    [
        b"1\tx y\n2\t\n",
        b"1\tx y\r\n2\t\r\n",
        b"\xef\xbb\xbf1\tx y\n2\t",
        b"\n1\tx y\n\n2\t\n\n",
        b" 1\tx y\textra\n+2\t\n",
    ],
    ids=["clean", "crlf", "bom", "blank lines", "spaces and further cells"],
)
def test_files_as_people_save_them(tmp_path, data):
    assert run(tmp_path, COPY, a=data) == {"a.csv": [b"1\tx y", b"2\t"]}


def test_symbols_come_back_as_they_were(tmp_path):
    assert run(tmp_path, COPY, a="1\tcafé %s\n".encode()) == {"a.csv": ["1\tcafé %s".encode()]}


@pytest.mark.parametrize("encoding", ["latin-1", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_one_column_that_is_not_utf8_is_refused(tmp_path, encoding):
    with pytest.raises(mirlog.Error, match=r"a.facts:[12]:1: error: this file is not UTF-8 text"):
        run(tmp_path, ".decl a(s: symbol)\n.input a\n.output a", a="tea\ncafé\n".encode(encoding))


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("1\ta\nx\tb\n", "a.facts:2:1: error: 'x' is not a value of the type number"),
        ("1\ta\n2 b\n", "a.facts:2:4: error: expected 2 values separated by '\\t', but found 1"),
        ("1\ta\r2\tb\r", "a.facts:1:1: error: the lines of this file end in CR alone"),
        ("1\ta\tb\n2\n", "a.facts:2:2: error: expected 2 values"),
        (f"{1 << 63}\ta\n", "is out of range for the type number"),
        ("1\ta\n".encode("utf-16"), "a.facts:"),
    ],
)
def test_bad_rows_are_located_and_nothing_is_written(tmp_path, data, message):
    with pytest.raises(mirlog.Error) as raised:
        run(tmp_path, ".decl first(n: number) output\nfirst(1).\n" + COPY, a=data)
    assert message in str(raised.value)
    assert not (tmp_path / "out").exists()


def test_options(tmp_path):
    (tmp_path / "in.csv.gz").write_bytes(gzip.compress(b'x,name,n\n0,"a,""b""",7\n'))
    program = """
        .decl a(n: number, s: symbol)
        .input a(filename="in.csv.gz", rfc4180=true, headers=true, columns="2:1")
        .output a(filename="quoted", rfc4180=true)
        .output a(filename="plain", delimiter="%|", headers=true)
    """
    assert run(tmp_path, program) == {"quoted": [b'7,"a,""b"""'], "plain": [b'7%|a,"b"', b"n%|s"]}


def test_records_and_sums(tmp_path):
    program = ".type L = [h: symbol, t: L]\n.type T = A {x: float, l: L} | B {}\n.decl a(t: T, l: L)\n"
    program += '.input a(delimiter=",")\n.output a'
    rows = run(tmp_path, program, a='$A(0.5,[x, nil]),nil\n$B,["p q",[r,nil]]\n')
    assert rows == {"a.csv": [b"$A(0.5, [x, nil])\tnil", b"$B\t[p q, [r, nil]]"]}


@pytest.mark.parametrize(
    ("options", "data", "expected"),
    [
        ('delimiter=","', b"[a,b],c\n", b"[a,b]\tc"),
        ('delimiter=", "', b"x[a, [b, c]]y, f(d, e)\n", b"x[a, [b, c]]y\tf(d"),
        ('delimiter=","', b"a[,b\n", b"a[\tb"),
        ('delimiter=";"', b"[a;b];c\n", b"[a\tb]"),
        ("", b"a\rb\tc\r\n", b"a\rb\tc"),
        ("", b"a\tb\r", b"a\tb"),
        ("", gzip.compress(b"a\tb\n", mtime=0), b"a\tb"),
        ("rfc4180=true", b'a\rb,"c\r\nd"\r\n\r\n', b"a\rb\tc\r\nd"),
        ('rfc4180=true, delimiter="::"', b'"a::b"::c\n', b"a::b\tc"),
        pytest.param("rfc4180=true", b"a," + b"b" * 200_000, b"a\t" + b"b" * 200_000, id="a long cell"),
    ],
)
def test_where_a_line_is_split(tmp_path, options, data, expected):
    run(tmp_path, f".decl a(x: symbol, y: symbol) output\n.input a({options})", a=data)
    assert (tmp_path / "out/a.csv").read_bytes() == expected + b"\n"


def test_a_symbol_in_a_record_may_hold_other_brackets(tmp_path):
    program = '.type P = [s: symbol, n: number]\n.decl a(p: P, n: number) output\n.input a(delimiter=",")'
    assert run(tmp_path, program, a='[f(x),1],2\n[(,3],4\n["],",5],6\n') == {
        "a.csv": [b"[(, 3]\t4", b"[],, 5]\t6", b"[f(x), 1]\t2"]
    }


def test_a_long_list_is_written_without_recursion(tmp_path):
    program = ".type L = [h: number, t: L]\n.decl l, a(x: L)\nl([0, nil]). l([N + 1, [N, T]]) :- l([N, T]), N < 5000.\n"
    (row,) = run(tmp_path, program + "a([5000, T]) :- l([5000, T]).\n.output a")["a.csv"]
    assert row.startswith(b"[5000, [4999, ")
    assert row.endswith(b"[0, nil" + b"]" * 5001)


@pytest.mark.parametrize("option", ["delimeter=x", "IO=json", "dbname=x", "headers=maybe"])
def test_other_options_are_refused_by_name(tmp_path, option):
    with pytest.raises(mirlog.Error, match=option.split("=")[0]):
        run(tmp_path, f".decl a(n: number)\n.output a({option})")


def test_standard_streams(tmp_path):
    (tmp_path / "p.dl").write_text(".decl a(n: number)\n.input a(IO=stdin)\n.output a\n.printsize a\n")
    done = cli("run", "p.dl", "-D", "-", "-j", "2", cwd=tmp_path, input="4\n")
    assert done.stdout == "---------------\na\nn\n===============\n4\n===============\na\t1\n"


def test_numbers_of_every_length_are_written_as_python_writes_them(tmp_path):
    sizes = [10**digits + step for digits in range(19) for step in (-1, 0)]
    numbers = [*sizes, *(-size for size in sizes if size), (1 << 63) - 1, -(1 << 63)]
    lines = sorted(f"{number}\t{'é' * abs(number % 50)}".encode() for number in numbers)
    assert run(tmp_path, COPY, a=b"\n".join(lines)) == {"a.csv": lines}


def test_any_line_makes_a_relation_without_columns_true(tmp_path):
    assert run(tmp_path, ".decl a, b() input output", a="\n", b="") == {"a.csv": [b"()"], "b.csv": []}


def test_a_long_file_keeps_its_rows_and_line_numbers(tmp_path):
    lines = [f"{n * 7919 - 10**6}\t{'x' * (n % 40)}{n % 999}".encode() for n in range(100_000)]
    program = ".decl a(n: number, s: symbol) output\n.input a(headers=true)"
    assert run(tmp_path, program, a=b"\n".join([b"n\ts", *lines[:70_000], b"", *lines[70_000:]])) == {
        "a.csv": sorted(lines)
    }
    with pytest.raises(mirlog.Error, match=r"a\.facts:100002:1: error: '1x' is not"):
        run(tmp_path, program, a=b"\n".join([b"n\ts", *lines, b"1x\ty"]))


def test_a_cast_to_a_symbol_is_checked_when_writing(tmp_path):
    with pytest.raises(mirlog.Error, match="a cast has made a symbol of the number -1"):
        run(tmp_path, ".decl r(x: symbol) output\nr(as(-1, symbol)).")


def test_a_symbol_is_the_same_whoever_makes_it(tmp_path):
    """Fact files, `cat` and `substr` number symbols in native code. Constants and users' functors do in Python."""
    rng = random.Random(0)
    words = {"".join(rng.choices("ab1é", k=rng.randrange(1, 20))) for _ in range(3000)}
    (tmp_path / "w.facts").write_text("".join(f"{word}\n" for word in words))
    program = """
        .functor up(text: symbol): symbol
        .decl w(text: symbol) input
        .decl r(text: symbol)
        .output r
        r("ab"). r(X) :- w(X).
        r(cat(substr(X, 1, 3), "", to_string(strlen(X) - 2), substr(cat(X, X), 0, 2))) :- w(X).
        r(@up(cat(X, "A"))), r(substr(X, 0, 0) + substr(X, 0, 1)) :- w(X).
    """
    expected = {"ab", *words} | {f"{x[1:4]}{len(x) - 2}{(x + x)[:2]}" for x in words}
    expected |= {f"{x}A".upper() for x in words} | {x[0] for x in words}
    datalog = mirlog.Datalog(program, functors={"up": str.upper})
    datalog.run_files(tmp_path, tmp_path)
    assert sorted((tmp_path / "r.csv").read_text().splitlines()) == sorted(expected)
    assert datalog.run({"w": [(word,) for word in words]})["r"] == {(text,) for text in expected}


@pytest.mark.parametrize(
    ("rules", "facts", "cause"),
    [
        ('r(cat(as(-1, symbol), "a")) :- w(_).', [("a",)], "a cast has made a symbol of the number -1"),
        ('r(cat(as(strlen(X) + 99, symbol), "a")) :- w(X).', [("a",)], "a cast has made a symbol of the number 100"),
        ('r(cat(X, "a")) :- w(X).', [("\ud800",)], "a symbol is not valid text"),
    ],
)
def test_joining_what_is_no_text(rules, facts, cause):
    with pytest.raises(mirlog.Error, match=cause):
        mirlog.Datalog(f".decl w(text: symbol) input\n.decl r(text: symbol)\n.output r\n{rules}").run({"w": facts})
