from .points import Point as Point
from .printed import stopped_text as stopped_text
from .splice import Splice as Splice
from .tools import Choice as Choice
from .tools import Tools as Tools
from .tools import ending as ending
from .tools import is_mir as is_mir
from .tools import triple_of as triple_of
