"""Text to relations, and actions back to text. This package knows no pass, and nothing of the engine.

model.py    what a file is read into
mir/        Machine IR text
ll/         LLVM IR text
facts.py    the relations that rules/ir declares
edit/       actions
target.py   opcodes, registers and CPUs
"""
