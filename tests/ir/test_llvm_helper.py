"""The process that runs llvmlite on users' IR."""

from concurrent.futures import ThreadPoolExecutor

from mirlog.ir.ll.helper import ask

VALID = b"define void @f() {\n  ret void\n}\n"
INVALID = b"define i32 @f() {\n  %a = add i32 %a, 1\n  ret i32 %a\n}\n"


def test_it_can_be_started_while_other_threads_run():
    with ThreadPoolExecutor(2) as threads:
        valid, (is_done, complaint) = threads.map(ask, [b"verify", b"verify"], [VALID, INVALID])
    assert valid == (True, b"")
    assert not is_done
    assert b"Only PHI nodes may reference their own value" in complaint
