STAGES = {
    "pre_dead_code": ["pre-dead-code"],
    "pre_exec_masking": ["pre-exec-masking"],
    "pre_shrink": ["pre-shrink"],
    "any_ll": ["ll"],
    "pre_emit": ["pre-emit"],
    "pre_lower_cf": ["pre-lower-cf"],
    "any_mir": ["pre-lower-cf", "post-ra", "pre-emit"],
}


def pytest_generate_tests(metafunc):
    """A test that takes one of the names above runs on each file of those stages."""
    for name in STAGES.keys() & metafunc.fixturenames:
        paths = [
            path for stage in STAGES[name] for path in sorted((metafunc.config.getoption("corpus") / stage).iterdir())
        ]
        metafunc.parametrize(name, paths, ids=[f"{path.parent.name}/{path.stem}" for path in paths])
