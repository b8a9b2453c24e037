from .group import main as main
from .tests import run_tests as run_tests
