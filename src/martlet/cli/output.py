"""Prints results and messages."""

from __future__ import annotations

import os
import shutil
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, TextIO

from martlet.core.errors import InputError

if TYPE_CHECKING:
    from martlet.core.rows import Rows
    from martlet.runner.result import BuildResult


def render(rows: Rows, output_format: str, *, whole_cells: bool = False) -> None:
    """On a terminal, long cells of a table are cut unless `whole_cells`."""
    from martlet.core.formats import FORMATS, as_table

    if output_format == "table" and sys.stdout.isatty() and not whole_cells:
        text = as_table(rows, max(40, shutil.get_terminal_size().columns // 2))
    else:
        text = FORMATS[output_format](rows)
    write(_disarmed(text, sys.stdout))


def echo(text: str, *, err: bool = False) -> None:
    """Unlike click's, it leaves the exit code alone when a pipe is closed."""
    stream = sys.stderr if err else sys.stdout
    write(_disarmed(text, stream) + "\n", stream)


def _disarmed(text: str, stream: TextIO) -> str:
    """A file or a program gets the data as it is, but a terminal would obey its codes."""
    if not stream.isatty():
        return text
    from martlet.core.formats import printable

    return "\n".join(map(printable, text.split("\n")))


def write(text: str, stream: TextIO | None = None) -> None:
    stream = stream or sys.stdout
    try:
        stream.write(text)
        stream.flush()
    except OSError as error:
        # Python would flush again on exit, and complain again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        # A reader that has had enough, as `head` does, changes nothing about the command's exit code.
        if not isinstance(error, BrokenPipeError):
            raise InputError(f"The output cannot be written ({error.strerror}). Send it elsewhere.") from None


def render_builds(results: Sequence[BuildResult], output_format: str, dry_run: bool) -> None:
    """The script, or the summary. A dry run, or a format for programs, prints the steps instead."""
    from martlet.core.rows import Rows
    from martlet.runner.result import BuildResult
    from martlet.warehouse.base import Spend

    if results[0].script is not None:
        write("\n".join(result.script or "" for result in results))
        return
    whole = BuildResult(
        ", ".join(result.schema for result in results),
        Rows(results[0].steps.columns, [step for result in results for step in result.steps.tuples]),
        spend=Spend.total(result.spend for result in results),
        summary=[sentence for result in results for sentence in result.summary],
    )
    show_steps = dry_run or output_format != "table"
    if show_steps:
        render(whole.steps, output_format)
    for sentence in whole.sentences(dry_run):
        echo(sentence, err=show_steps)
