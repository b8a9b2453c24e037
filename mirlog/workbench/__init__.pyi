from .corpus import Corpus as Corpus
from .drawing import draw as draw
from .listing import list_library as list_library
from .prompt import entries as entries
from .session import Session as Session
from .session import is_complete as is_complete
from .watching import Tally as Tally
from .watching import Watch as Watch
