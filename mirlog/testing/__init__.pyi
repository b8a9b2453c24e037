from .runner import find_tests as find_tests
from .runner import run_test as run_test
