"""What our passes and analyses of LLVM IR must agree with opt on."""

import mirlog

import opt
from helpers import ask, pipeline


def rewritten(text, *passes):
    return pipeline(*passes).run(mirlog.parse(text)).module.text()


def divergent(text):
    """In the form of `opt.divergent`."""
    module = mirlog.parse(text)
    values = ask(module, "function(F, _), divergent(R), (parameter(R, F, _, _) ; def(_I, R, _), instr_function(_I, F))")
    return values, ask(module, "divergent_branch(B), edge(B, _)")


def extra_divergence(text):
    """The functions in which we call more divergent than opt does. We must never call less."""
    (values, branches), (their_values, their_branches) = divergent(text), opt.divergent(text)
    assert their_values <= values
    assert their_branches <= branches
    return {name for name, _ in values - their_values} | {name.partition(":")[0] for name in branches - their_branches}


def irreducible(text):
    return ask(mirlog.parse(text), "irreducible_entry(_C, _), block(_C, F, _)")


def assert_same_annotations(structured):
    ours = rewritten(structured, "si-annotate-control-flow")
    assert opt.annotations(ours) == opt.annotations(opt.run(structured, "si-annotate-control-flow"))
    return ours


def assert_same_cfg_analyses(text):
    module = mirlog.parse(text)
    assert ask(module, "idom(B, D)") == opt.dominators(text)
    assert ask(module, "loop_block(H, B)") == opt.loop_blocks(text)
