from .runner import TestResult as TestResult
from .runner import find_tests as find_tests
from .runner import run_each_test as run_each_test
from .runner import run_test as run_test
