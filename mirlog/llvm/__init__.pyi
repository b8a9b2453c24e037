from .points import Point as Point
from .splice import Splice as Splice
from .tools import Choice as Choice
from .tools import Tools as Tools
from .tools import ending as ending
