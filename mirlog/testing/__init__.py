"""`mirlog test`: tests of rules, in the RUN and CHECK form of LLVM's.

script.py    reads the RUN lines
runner.py    runs them
checks.py    compares their output and their firings with the CHECK lines
update.py    writes the CHECK lines
"""
