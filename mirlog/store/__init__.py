"""The SQLite database of a corpus. docs/database.md describes it.

schema.sql     the format
connection.py  opens and creates the file, and refuses others
database.py    the way in
update.py      adds and removes files
rows.py        a module as rows of the tables
derived.py     the tables of derived relations
cache.py       a file's input relations, packed
facts.py       runs rules on those
"""
