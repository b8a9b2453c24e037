"""Applies actions to LLVM IR."""
