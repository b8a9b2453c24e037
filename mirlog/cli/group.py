"""Is the entry point of the command line. It finds the commands, and turns errors into messages and exit statuses."""

import gc
import importlib
import sys
from pathlib import Path
from typing import Any

import click

from ..engine import Error, Misuse
from . import commands
from .memory import reuse_freed_memory
from .output import notes_told, tell
from .streams import buffer_output, discard_unwritable_output, occupy_closed_streams


class _Commands(click.Group):
    def list_commands(self, context: click.Context) -> list[str]:
        return sorted(path.stem.replace("_", "-") for path in Path(commands.__file__).parent.glob("[a-z]*.py"))

    def get_command(self, context: click.Context, name: str) -> click.Command | None:
        if name not in self.list_commands(context):
            return None
        module = importlib.import_module(f".{name.replace('-', '_')}", commands.__name__)
        return next(each for each in vars(module).values() if isinstance(each, click.Command) and each.name == name)

    def main(self, *args: Any, **options: Any) -> Any:
        occupy_closed_streams()
        buffer_output()
        try:
            return super().main(*args, **options)
        except OSError as error:  # Click itself ends quietly on a broken pipe.
            is_output = discard_unwritable_output()
            click.ClickException(
                f"cannot write to standard output: {error.strerror}" if is_output else str(error)
            ).show()
            sys.exit(1)

    def invoke(self, context: click.Context) -> Any:
        gc.disable()  # A round makes many objects and few cycles. Batches collect between files.
        reuse_freed_memory()
        try:
            with notes_told():
                return super().invoke(context)
        except Error as error:
            tell(error.diagnostics)
            raise click.exceptions.Exit(2 if isinstance(error, Misuse) else 1) from None
        except MemoryError:
            raise click.ClickException("out of memory") from None
        finally:
            gc.freeze()
            gc.enable()
            sys.stdout.flush()


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="mirlog")
def main() -> None:
    """Query and rewrite LLVM IR and Machine IR with Datalog rules.

    An INPUT is a .ll, .bc or .mir file, a folder, a glob, an @list of files, or - for standard input.
    """
