from .comparer import Comparer as Comparer
from .page import render_page as render_page
from .report import ComparisonReport as ComparisonReport
from .sides import Side as Side
from .work import CompareOptions as CompareOptions
from .work import Comparing as Comparing
