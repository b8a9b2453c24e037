import sys
from pathlib import Path
def main():
    from mirlog.engine.program import Program
    from mirlog.engine.request import Request
    from mirlog.engine.diagnostics import Error
    from mirlog.engine.run.factfiles import FactFiles
    a=sys.argv
    try:
        p=Program(Request((Path(a[2]),)))
        f=FactFiles(p.schema,Path(a[4]),Path(a[6]))
        f.write(p.evaluate(f.supply))
    except Error as e:
        print(e,file=sys.stderr); sys.exit(1)
