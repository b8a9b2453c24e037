"""The user's own LLVM, as a verifier, as the other side of a comparison, and as the compiler around a rule pass."""
