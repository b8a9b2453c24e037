"""A relational plan to machine code."""
