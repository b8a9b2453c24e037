"""Small files of several kinds, for databases."""

import shutil
from pathlib import Path

from helpers import function

SKIPS = Path(__file__).parents[2] / "examples" / "skips.mir"

WAVE32 = (
    '--- |\n  target triple = "amdgcn-amd-amdhsa"\n  define void @narrow() "target-cpu"="gfx1030" { ret void }\n...\n'
    + function(
        """
    bb.0:
      liveins: $sgpr0, $vgpr0
      %0:sreg_32 = COPY $sgpr0
      %sum:sreg_32 = S_ADD_I32 %0, -7, implicit-def $scc
      $sgpr30_sgpr31 = SI_CALL $sgpr4_sgpr5, 0, csr_amdgpu
    bb.1:
      V_CMP_EQ_U32_e32 %sum, $vgpr0, implicit-def $vcc, implicit $exec
      S_CBRANCH_VCCZ %bb.1, implicit $vcc
    bb.2:
      S_ENDPGM 0
    """,
        "narrow",
    )
)
X86 = '--- |\n  target triple = "x86_64-unknown-linux-gnu"\n  define void @host() { ret void }\n...\n' + function(
    "bb.0:\n  liveins: $edi\n  $eax = MOV32rr $edi\n  RET64 implicit $al", "host"
)
LOOP = """\
target triple = "amdgcn-amd-amdhsa"

declare i32 @step(i32)

define i32 @count(i32 %n) {
entry:
  br label %loop

loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = call i32 @step(i32 %i)
  %done = icmp eq i32 %next, %n
  br i1 %done, label %exit, label %loop

exit:
  ret i32 %i
}
"""


def write(folder):
    folder.mkdir()
    shutil.copy(SKIPS, folder / "a.mir")
    for name, text in {"b.mir": WAVE32, "c.ll": LOOP, "d.mir": X86}.items():
        (folder / name).write_text(text)
    return folder
