"""Keeps many files of IR in an SQLite database, so that queries need not parse them. docs/database.md describes it.

database.py     the way in
schema.sql      the format
connection.py   opens and creates the file, and refuses others
records.py      the stored files, and their content
update.py       adds and removes files
freshness.py    finds the stored files that have changed on disk
rows.py         a file as rows of the tables, with operands.py for the largest of them
definitions.py  the stored rules of derived relations
derived.py      their tables
cache.py        a file's input relations, packed
facts.py        runs rules on those
selection.py    which files a query needs
"""

import lazy_loader

# __init__.pyi lists the public names. Each is imported on first use, so that a command loads only what it needs.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
