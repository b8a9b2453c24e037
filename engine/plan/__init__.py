"""Plans how a checked program runs, as a database's query planner does.

It chooses how each table stores its rows (storage.py), and in which order and by which index each rule reads its tables
(ordering.py). The plan of a rule is a `Join` of joins.py, which codegen/ turns into nested loops.
"""
