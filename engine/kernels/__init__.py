"""Runs plain Python loops over arrays as native code.

This has nothing to do with Datalog or with GPUs. It makes the loops that run for each byte or instruction fast, above
all those that scan and edit IR in ir/, without the need for a C compiler.

A function that is marked with `@kernel` is ordinary Python, and gives the same result whether it is interpreted or
compiled. It may use this much of the language:

- Integers of 64 bits and booleans, with arithmetic, comparisons, `min`, `max`, and `in` on constants. Nothing may
  overflow, and what is divided or shifted is not negative.
- `if`, `while`, `for ... in range(...)`, `break`, `continue`, `return`, and `raise` of a class of exceptions.
- Arrays from the module `array`: `a[i]`, `len(a)`, `a.append(x)`, `a.extend(b[i:j])`, `del a[i:]` and
  `a[i:j] == b[k:l]`. An index is checked, and a negative one is out of range. Constant `bytes` can be indexed too,
  and `a.index(x, i)` finds a byte that is sure to be there.
- Objects whose attributes are integers, arrays and other such objects, and calls of their methods and of functions.

translation.py turns the Python into LLVM IR, and calling.py hands the arrays to the result.
"""
