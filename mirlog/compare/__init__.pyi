from .page import render_page as render_page
from .report import Report as Report
from .sides import Comparing as Comparing
from .sides import Side as Side
