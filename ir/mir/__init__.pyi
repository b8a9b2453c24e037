from .operands import FLAGS as FLAGS
from .operands import read_operand as read_operand
from .quotes import QuotedInstruction as QuotedInstruction
from .quotes import QuotedOperand as QuotedOperand
from .quotes import parse_quoted as parse_quoted
from .quotes import parse_quoted_operand as parse_quoted_operand
from .symbols import named_symbol as named_symbol
from .symbols import target_flags as target_flags
