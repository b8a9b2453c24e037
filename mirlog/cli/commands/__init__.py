"""A module for each command, named like it. Each imports what it needs when it runs, so that `--help` stays quick."""
