"""Runs compiled programs: it loads their input, calls their native code, and hands the results to Python or to files.

Start with relations.py, which computes a relation when it is first read. running.py runs one group of rules, and
arena.py holds the memory. The modules whose names start with `fact` read and write Soufflé's data files.
"""
