"""What is done to a module at the end of a pass."""

from ..model import Function
from .mir import structure


def verify(function: Function, culprit: str) -> None:
    structure.verify(function, culprit)
