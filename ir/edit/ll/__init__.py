"""Writes LLVM IR for the editor."""
