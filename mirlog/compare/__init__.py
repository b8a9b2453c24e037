"""Two pipelines over the same files.

sides.py   runs both on one file, and finds the functions that differ
report.py  adds that up over a corpus, as tables and as JSON
page.py    the same as a web page, with the diffs
"""
