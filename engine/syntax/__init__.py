"""Rule text to syntax trees, which check/ takes from here.

preprocess.py  runs the C preprocessor, if a file needs it; masking.py keeps rule text safe from it
parser.py      parses with grammar.lark, and words syntax errors
builder.py     turns lark's tree into the nodes of tree.py
"""
