from .comparer import Comparer as Comparer
from .page import render_page as render_page
from .report import Report as Report
from .sides import Side as Side
from .work import Comparing as Comparing
from .work import Options as Options
