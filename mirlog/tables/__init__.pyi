from .making import add_tables as add_tables
from .making import remove_tables as remove_tables
