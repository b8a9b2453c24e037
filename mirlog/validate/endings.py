"""Defines the exceptions that end a run early, when `mirlog validate` interprets a function."""


class UndefinedBehaviour(Exception):
    """The code did something that has no meaning. The message says what."""


class NoModel(Exception):
    """The code did something that the machine cannot follow. The message names it."""


class OutOfSteps(Exception):
    """The run has used up its steps."""


class DeadEnd(Exception):
    """Control has left a block of MIR that leads nowhere. That is how `unreachable` looks, and how small tests end."""


class Endless(Exception):
    """The machine has come back to a state that it was in before."""
