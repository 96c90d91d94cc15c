"""The one place where errors become messages and exit codes."""

import atexit
import gc
import io
import os
import sys
from typing import Any

import click

from martlet.cli.output import echo
from martlet.core.errors import NO_ROOM, MartletError, WarehouseError, scratch_failed


def run(command: click.Command, **arguments: Any) -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        command.main(**arguments)
    except MartletError as error:
        echo(f"Error: {error}", err=True)
        sys.exit(error.exit_code)
    except OSError as error:
        if error.errno not in NO_ROOM:
            raise
        echo(f"Error: {scratch_failed(error)}", err=True)
        sys.exit(WarehouseError.exit_code)


def run_as_program(command: click.Command, name: str) -> None:
    # A command is short and its imports make many lasting objects, so collecting them is wasted time.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    # Python gives None for a stream that the shell closed.
    sys.stdout, sys.stderr = (stream or open(os.devnull, "w") for stream in (sys.stdout, sys.stderr))  # noqa: SIM115, PTH123
    run(command, prog_name=name)
