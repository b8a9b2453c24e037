"""Files of several targets in one query, read directly and from a database."""

import pytest

import mirlog

from helpers import ask, function

BODIES = {
    "aarch64": "$x1 = ORRXrs $xzr, $x2, 0\n  BL &g, csr_aarch64_aapcs",
    "riscv64": "$x1 = ADDI $x2, 0",
    "x86_64": "$rax = MOV64rr $rdi\n  CALL64pcrel32 &g, csr_64",
}


@pytest.fixture(params=["files", "database"])
def corpus(request, tmp_path):
    def make(*targets):
        for target in targets:
            module = f'--- |\n  target triple = "{target}"\n  define void @{target}() {{ ret void }}\n...\n'
            (tmp_path / f"{target}.mir").write_text(module + function(f"bb.0:\n  {BODIES[target]}", target))
        if request.param == "files":
            return tmp_path
        database = mirlog.Database(tmp_path / "corpus.db")
        database.add(tmp_path)
        return database

    return make


def test_registers_of_one_name_are_not_mixed_up(corpus):
    both = corpus("aarch64", "riscv64")
    assert ask(both, "_ ~ `ADDI {R:reg}, 0`") == {"$x2"}
    with pytest.raises(mirlog.Error, match=r"\$x[12] is a register of riscv64 here, and of aarch64 in .*aarch64.mir"):
        ask(both, "use(I, R, _), reserved(R)")


def test_a_call_clobbers_no_register_of_another_target(corpus):
    assert ask(corpus("aarch64", "x86_64"), "writes(I, `$rax`)") == {"@x86_64:bb.0:0", "@x86_64:bb.0:1"}
