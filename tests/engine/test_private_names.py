"""Relations that belong to one instance, or to a private folder of the library, mix with no others."""

import mirlog


def test_two_instances_do_not_share_the_undeclared_relations_of_their_inner_instances():
    program = """
        .comp Inner { .decl given, result(n: number)  doubled(2 * N) :- given(N).  result(N) :- doubled(N). }
        .comp Outer { .init inner = Inner }
        .init a = Outer  .init b = Outer
        a.inner.given(1). b.inner.given(5).
        .output a.inner.result, b.inner.result
    """
    assert mirlog.Datalog(program).run() == {"a.inner.result": {(2,)}, "b.inner.result": {(10,)}}


def test_a_relation_of_ones_own_hides_that_of_an_imported_pass():
    rules = '.import structure.passes.lower_switch\ncase("mine").'
    answers = mirlog.Query("case(X)", text=rules).run(mirlog.read("examples/search.ll"))
    assert answers.rows == [("mine",)]
