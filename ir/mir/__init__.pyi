from .operands import FLAGS as FLAGS
from .operands import read_operand as read_operand
from .quotes import QuotedInstruction as QuotedInstruction
from .quotes import QuotedOperand as QuotedOperand
from .quotes import parse_quoted as parse_quoted
from .quotes import parse_quoted_operand as parse_quoted_operand
