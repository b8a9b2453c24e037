"""Comparisons with llc that hold for any valid input. The quick tests and those on the corpus share them."""

import re

import mirlog

import llvm
from helpers import ask, rewrite


def assert_same_cfg_analyses(text, **target):
    text = llvm.normalized(text, **target)  # Now the blocks have the numbers that llc prints.
    module = mirlog.parse(text, **target)
    assert ask(module, "idom(B, D)") == llvm.tree_edges(text, **target)
    assert ask(module, "ipdom(B, D)") == llvm.tree_edges(text, post=True, **target)
    loops = llvm.loops(text, **target)

    def having(role):
        return {(header, b) for header, (_, members) in loops.items() for b, roles in members.items() if role in roles}

    assert ask(module, "loop_block(H, B)") == having("")
    assert ask(module, "back_edge(B, H)") == {(block, header) for header, block in having("<latch>")}
    assert ask(module, "loop_exit(H, B, _)") == having("<exiting>")
    assert ask(module, "loop_latch(H, _), loop_depth(H, N)") == {(header, n) for header, (n, _) in loops.items()}
    nested = {(h, p) for p, (n, members) in loops.items() for h in members if h in loops and loops[h][0] == n + 1}
    assert ask(module, "loop_parent(H, P)") == nested


def with_skip(text):
    """The positions of the blocks that have a skip. llc renumbers blocks, so their names would not do."""
    return {n for n, lines in enumerate(llvm.blocks(text).values()) if any("S_CBRANCH_EXECZ" in line for line in lines)}


def removed_skips(text, **target):
    """The blocks whose skip mirlog removes, and those whose skip llc does."""
    ours = llvm.normalized(rewrite(text, "remove-execz-branches", **target), **target)
    theirs = llvm.run_pass(text, "si-pre-emit-peephole", **target)
    return with_skip(text) - with_skip(ours), with_skip(text) - with_skip(theirs)


def sort_live_ins(lines):
    return [", ".join(sorted(re.split(r"[:,] ", line))) if line.startswith("liveins:") else line for line in lines]


def assert_same_as_llc(text, name, differing=(), ignored="", **target):
    """Apart from the order of live-ins, and what the regex `ignored` matches. The functions in `differing` must differ.

    Each load renumbers the registers that are named as hints, so both sides are loaded twice.
    """
    ours = llvm.bodies(llvm.normalized(llvm.normalized(rewrite(text, name, **target), **target), **target))
    theirs = llvm.bodies(llvm.normalized(llvm.run_pass(text, name, **target), **target))
    assert ours.keys() == theirs.keys()
    for function, lines in theirs.items():
        expected = [re.sub(ignored, "", line) for line in sort_live_ins(lines)]
        actual = [re.sub(ignored, "", line) for line in sort_live_ins(ours[function])]
        if function in differing:
            assert actual != expected
            continue
        at = next(
            (n for n, pair in enumerate(zip(actual, expected, strict=False)) if pair[0] != pair[1]), len(expected)
        )
        assert actual[max(0, at - 8) : at + 8] == expected[max(0, at - 8) : at + 8], function
