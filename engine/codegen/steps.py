"""A kernel that the driver runs. Tables and constants are its operands, so steps of one shape share their code."""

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
