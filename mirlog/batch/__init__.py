"""Works through many files, in parallel, so that one bad file does not stop the rest.

Such a run is called a batch. The commands `rewrite`, `check`, `compile`, `compare`, `bisect` and `validate` all go
through their inputs in this way, and so does the Python class `Batch`.

    jobs.py       one file to work on, and what comes back from that
    planning.py   which file goes where
    recipe.py     what is done to each file, in a form that can travel
    works.py      rewriting, checking and compiling one file
    runner.py     hands out the jobs, writes the results and puts them in order
    processes.py  workers on this machine
    cluster.py    workers of a Dask cluster
    journal.py    what an interrupted batch has done
    run.py        one run, from its rules to its summary
    batch.py      the public class `Batch`

Workers only compute. The main process alone writes, so a worker that dies, lingers or repeats a job harms no file.
"""

import lazy_loader

# __init__.pyi lists the public names. Each is imported on first use, so that a command loads only what it needs.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
