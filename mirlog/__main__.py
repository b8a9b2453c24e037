"""Lets `python -m mirlog` run the command line."""

from .cli import main

main()
