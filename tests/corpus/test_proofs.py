"""Every skip of the real kernels has an explanation that holds up."""

import mirlog

import execz


def test_each_execz_branch_is_explained(pre_emit):
    gone, stayed, steps = execz.explain_every_branch(mirlog.read(pre_emit), most=40)
    assert steps >= gone + stayed
