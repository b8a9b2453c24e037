from .search import Bisector as Bisector
from .search import Change as Change
from .work import Bisecting as Bisecting
from .work import Totals as Totals
