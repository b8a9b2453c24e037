import difflib
import subprocess
import time

from hypothesis import given, settings
from hypothesis import strategies as st

from mirlog.api.diffs import diff_hunks, unified_diff

texts = st.lists(st.sampled_from(["a\n", "b\n", "c\r\n", "\n", "d", *(f"{n}\n" for n in range(9))]), max_size=40).map(
    "".join
)


@settings(max_examples=150)
@given(texts, texts)
def test_patch_makes_the_new_text_of_the_old(tmp_path_factory, old, new):
    path = tmp_path_factory.getbasetemp() / "a b"
    path.write_bytes(old.encode())
    if diff := unified_diff(path.name, old, new):
        subprocess.run(["patch", "-s", "--binary", "-F0", "-p0"], input=diff.encode(), cwd=path.parent, check=True)
    assert path.read_bytes().decode() == new


def test_plain_edits_look_as_difflib_has_them():
    old = [f"line {n}\n" for n in range(40)]
    new = [*old[1:12], "other\n", *old[13:30], "more\n", *old[30:]]
    assert unified_diff("f", "".join(old), "".join(new)) == "".join(difflib.unified_diff(old, new, "f", "f"))


def test_a_function_of_many_like_blocks_takes_little_time_and_gets_titles():
    def blocks(skip):
        return "".join(f"bb.{n}:\n" + "  S_NOP 0\n" * 9 + skip * (n % 2) for n in range(20_000))

    start = time.process_time()
    lines = list(diff_hunks(blocks("  SKIP\n"), blocks(""), {f"bb.{n}:" for n in range(20_000)}))
    assert time.process_time() - start < 10
    assert [line for line in lines if line[0] in "+-"] == ["-  SKIP"] * 10_000
    assert lines[0] == "@@ -18,7 +18,6 @@ bb.1:"
