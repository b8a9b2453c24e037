from .reducer import Reducer as Reducer
from .reducer import instruction_count as instruction_count
