from .validator import Validator as Validator
from .verdicts import Verdict as Verdict
from .work import ValidateOptions as ValidateOptions
from .work import ValidatingFiles as ValidatingFiles
from .work import ValidatingPasses as ValidatingPasses
