"""The check `wait-counts`. Each wait that passes is the one that llc 22 inserts."""

import pytest

import mirlog

from helpers import checker, function

LOADS = """
    $vgpr0 = GLOBAL_LOAD_DWORD $vgpr4_vgpr5, 0, 0, implicit $exec
    $vgpr1 = GLOBAL_LOAD_DWORD $vgpr4_vgpr5, 4, 0, implicit $exec
    $sgpr0 = S_LOAD_DWORD_IMM $sgpr4_sgpr5, 0, 0
    $sgpr1 = S_LOAD_DWORD_IMM $sgpr4_sgpr5, 4, 0"""


@pytest.mark.parametrize(
    ("cpu", "source", "enough", "too_weak", "needed"),
    [
        ("gfx900", "$vgpr0", "S_WAITCNT 3953", "S_WAITCNT 3954", "vmcnt(1)"),
        ("gfx1100", "$vgpr1", "S_WAITCNT 1015", "S_WAITCNT 2039", "vmcnt(0)"),
        ("gfx1030", "$sgpr0", "S_WAITCNT 49279", "S_WAITCNT 49535", "lgkmcnt(0)"),
        ("gfx1200", "$vgpr0", "S_WAIT_LOADCNT 1", "S_WAIT_DSCNT 0", "loadcnt(1)"),
    ],
)
def test_a_weaker_wait_is_found(cpu, source, enough, too_weak, needed):
    def findings(wait):
        body = f"bb.0:{LOADS}\nbb.1:\n    {wait}\n    $vgpr2 = V_MOV_B32_e32 {source}, implicit $exec"
        return [each.message for each in checker("wait-counts").run(mirlog.parse(function(body), mcpu=cpu))]

    assert findings(enough) == []
    (message,) = findings(too_weak)
    assert message.startswith(f"{source} may still be in flight")
    assert needed in message
