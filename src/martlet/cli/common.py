"""What commands share: the project's options, and the options of builds and of printed rows."""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from martlet.core.progress import Progress
    from martlet.project import Project


def _remember(context: click.Context, option: click.Parameter, value: str | None) -> None:
    if value is not None:
        context.meta.setdefault("project", {})[option.name] = value


def project_options[F: Callable[..., Any]](command: F) -> F:
    """On groups as well as commands, so that they may stand anywhere on the line."""
    for names, metavar, text in (
        (("--project-dir", "folder"), "DIR", "Folder of martlet.yml and dbt_project.yml.  [default: .]"),
        (("--env",), "NAME", "Environment; any but prod gets schemas of its own.  [default: prod]"),
        (("--warehouse",), "PLACE", "A DuckDB file, or bigquery://project.  [default: martlet.duckdb]"),
    ):
        command = click.option(*names, metavar=metavar, help=text, expose_value=False, callback=_remember)(
            command
        )
    return command


def make_progress() -> Progress:
    from martlet.cli.progress import BarProgress, PlainProgress

    return BarProgress() if sys.stderr.isatty() else PlainProgress()


def make_project() -> Project:
    from martlet.project import Project

    return Project(**click.get_current_context().meta.get("project", {}), progress=make_progress())


def pass_project(command: Callable[..., None]) -> Callable[..., None]:
    """Give the command the project's options, and the Project as its first argument."""

    @functools.wraps(command)
    def with_project(**arguments: Any) -> None:
        command(make_project(), **arguments)

    return project_options(with_project)


format_option = click.option(
    "--format",
    "output_format",
    type=click.Choice(["table", "json", "csv", "markdown"], case_sensitive=False),
    default="table",
    show_default=True,
    help="How to print rows.",
)


def limit_option[F: Callable[..., Any]](default: int, text: str) -> Callable[[F], F]:
    return click.option(
        "--limit",
        "-n",
        type=click.IntRange(0, 10**9),
        default=default,
        show_default=True,
        help=f"{text}; 0 for all.",
    )


def build_options[F: Callable[..., Any]](command: F) -> F:
    for name, text in (
        ("--dry-run", "List what would be built, in BigQuery with bytes and dollars. Write nothing."),
        ("--print-sql", "Print a first build's SQL. Connect to nothing, write nothing."),
        ("--full-refresh", "Read every source again and rebuild every model. Loaded history stays."),
    ):
        command = click.option(name, is_flag=True, help=text)(command)
    return format_option(command)


def date_range_options[F: Callable[..., Any]](command: F) -> F:
    command = click.option("--end-date", "--to", metavar="DATE", help="Last UTC day, as YYYY-MM-DD.")(command)
    return click.option("--start-date", "--from", metavar="DATE", help="First UTC day, as YYYY-MM-DD.")(
        command
    )
