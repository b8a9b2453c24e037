"""Has a module for each command, named like it. Each imports what it needs when it runs, to keep `--help` quick."""
