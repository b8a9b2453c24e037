"""Tools for the authors of rules. docs/workbench.md describes them."""
