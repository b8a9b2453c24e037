"""Explains each S_CBRANCH_EXECZ of a file, and checks the explanations."""

import proofs
from helpers import pipeline, query


def explain_every_branch(module, most=None):
    """The number of branches that go and that stay, and of the steps that were checked."""
    remover, rounds, lines = pipeline("remove-execz-branches"), [], module.text().split("\n")
    after = remover.run(module, watch=rounds.append).module
    branches = query("Branch ~ `S_CBRANCH_EXECZ`")
    staying = {branch.line for (branch,) in branches.run(after).rows}
    edits = remover.explain(module)
    checker, gone, stayed = proofs.Checker(rounds[0].evaluation), 0, 0
    for (branch,) in branches.run(module).rows[:most]:
        proved = list(edits.why(branch.line, "remove-execz"))
        if branch.line in staying:
            assert proved == []
            [failure] = edits.why_not(branch.line, "remove-execz")
            [cause] = failure.children
            if "!must_retain_execz" in cause.text:
                [proof] = cause.children
                assert proof.text.startswith(f"must_retain_execz({branch}, ")
            else:
                assert cause.text.startswith(f"fails at skip({branch}, ")
                assert (
                    checker.index("amdgpu.skips::skip", (0,))[rounds[0].evaluation.names.find("Instr", branch.name)[0],]
                    == []
                )
                proof = failure
            stayed += 1
        else:
            [proof] = proved
            assert proof.text == f"erase({branch})"
            gone += 1
        checker.check(proof, lines)
    return gone, stayed, checker.steps
