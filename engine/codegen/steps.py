"""The base class for generating a step: a native function, such as a rule's, that the driver in runtime.py calls.

A generator asks here for each table, index or constant that it needs, and gets code that loads it from the step's
operands (see operands.py). So steps that differ only in those share their machine code, and less is compiled.
"""

from .emit import Value
from .memory import HashIndex
from .operands import IndexOn, Operand, TableOf
from .runtime import Kernel
from .tables import Rows


class StepKernel(Kernel):
    def ask(self, operand: Operand) -> Value:
        self.operands.append(operand)
        return self.operand(len(self.operands) - 1)

    def _address(self, operand: TableOf | IndexOn) -> Value:
        with self.at_entry():
            return self.arena + self.ask(operand)

    def rows(self, table: TableOf) -> Rows:
        return Rows(self, table.layout, self._address(table))

    def index(self, index: IndexOn) -> HashIndex:
        return HashIndex(self._address(index))
