"""Runs dbt's own command line in a fresh process, forked from one that has done its imports."""

import multiprocessing
import os
import tempfile
from pathlib import Path

_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(["tests.dbt_packages.warm"])


def _main(arguments, folder, environ, output):
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environ)
    for stream in (1, 2):
        os.dup2(os.open(output, os.O_WRONLY | os.O_APPEND), stream)
    from dbt.cli.main import cli

    cli(arguments, prog_name="dbt")


def run_dbt(arguments, folder, environ):
    """Return its exit code and output."""
    with tempfile.NamedTemporaryFile() as output:
        process = _FORKS.Process(target=_main, args=(arguments, folder, environ, output.name))
        process.start()
        process.join()
        return process.exitcode, Path(output.name).read_text()
