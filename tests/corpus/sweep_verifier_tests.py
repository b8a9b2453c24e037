"""Counts the faults in LLVM's test/MachineVerifier that mirlog would refuse or mend, had a pass written those functions.

    python tests/corpus/sweep_verifier_tests.py LLVM/test/MachineVerifier

A fault is an instruction, a block or a function that llc's verifier complains of. One in an instruction counts as
caught if mirlog objects to that instruction, and any other if it objects to anything in the function.
"""

import re
import sys
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "support"))

import mirlog
from mirlog.ir.edit.finishing import Finishing
from mirlog.ir.edit.mir import review

import llvm

TOUCH_ALL = 'set_instr_flag(I, "nomerge") :- instr(I, _, _).'
COMPLAINT = re.compile(
    r"Bad machine code: (.*) \*\*\*\n- function: +(.*)\n(?:- basic block: .*\n)?(?:- instruction: (.*))?"
)


def objections(module):
    """The function of each thing that mirlog objects to, with the instruction's position in it. The input counts for nothing."""
    found = set()

    def note(facts, instruction):
        number = facts.function_of("Instr", instruction)
        first = facts.index.first_instruction[facts.index.first_block[number]]
        found.add((facts.functions[number].name, instruction - first))

    def check(finishing, _):
        for block, instruction, _ in finishing.rows("fault"):
            note(finishing.inputs, instruction if instruction >= 0 else finishing.inputs.members("Instr", block)[0])

    def refuse_unsound(self, _):
        for instruction, *_ in self.faults():
            note(self._new, instruction)
        for operand, *_ in self._finishing.rows("mended_flag"):
            note(self._new, self._new.parent("Operand", operand)[0])

    Finishing.check, review.Review.refuse_unsound = check, refuse_unsound
    review.Review._formerly = lambda *_: []
    mirlog.Pipeline(text=TOUCH_ALL).run(module)
    return found


def positions(said, function, instruction):
    """Where an instruction stands in the function that llc prints ahead of its complaints."""
    printed = said.partition(f"# Machine code for function {function}:")[2].partition("# End machine code")[0]
    lines = re.findall(r"(?m)^(?:\d+B)?[ \t]+(?!successors:|liveins:|[;}])(\S.*)", printed.partition("\nbb.")[2])
    wanted = re.sub(r"^\d+B\s+|:\w+|\([^()]*\)|\s", "", instruction)
    return {position for position, line in enumerate(lines) if re.sub(r":\w+|\([^()]*\)|\s", "", line) == wanted}


def main(folder):
    totals, caught, missed = Counter(), Counter(), Counter()
    for path in sorted(Path(folder).rglob("*.mir")):
        text = path.read_text()
        command = re.search(r"RUN:.*", text)[0]
        target = dict(re.findall(r"-(mtriple|mcpu|mattr)[= ](\S+)", command))
        options = [f"-{name}={value}" for name, value in target.items()]
        said = llvm.tool("llc-22", *options, "-run-pass=none", "-o", "-", str(path), check=False).stderr
        faults = {(function, instruction): cause for cause, function, instruction in COMPLAINT.findall(said)[::-1]}
        try:
            found = objections(mirlog.read(path, **target)) if faults else set()
        except mirlog.Error as error:
            print(f"not read: {path.name}: {error.diagnostics[0].message}")
            continue
        kind = "GlobalISel" if re.search(r"\bG_[A-Z]|:_\(", text) else "other"
        for (function, instruction), cause in faults.items():
            own = {position for name, position in found if name == function}
            is_caught = bool(own & positions(said, function, instruction) if instruction else own)
            totals[kind] += 1
            caught[kind] += is_caught
            missed[kind, path.name, cause] += not is_caught
    for (kind, name, cause), count in sorted((+missed).items()):
        print(f"missed: {kind}: {name}: {count} {cause}")
    for kind, total in totals.items():
        print(f"{kind}: {caught[kind]} of {total}")


if __name__ == "__main__":
    main(sys.argv[1])
