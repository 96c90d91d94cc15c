"""`martlet metrics` and `martlet serve`."""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Any, get_args

import click

from martlet.cli.common import date_range_options, format_option, pass_project, project_options
from martlet.cli.output import echo, render, write
from martlet.core.errors import InputError
from martlet.metrics.dialects import DialectName

if TYPE_CHECKING:
    from martlet.metrics.api import Metrics
    from martlet.project import Project


def pass_metrics(command: Callable[..., None]) -> Callable[..., None]:
    """Give the command options for definitions and tables, and the layer that uses them."""

    @click.option(
        "--definitions",
        multiple=True,
        metavar="PATH",
        help="A YAML file, a folder of them or a semantic_manifest.json. May be repeated.",
    )
    @click.option(
        "--table",
        "tables",
        multiple=True,
        metavar="NAME=FILE",
        help="Read ref('NAME') from Parquet, CSV or JSON. May be repeated.",
    )
    @pass_project
    @functools.wraps(command)
    def with_metrics(
        project: Project, definitions: tuple[str, ...], tables: tuple[str, ...], **rest: Any
    ) -> None:
        files: dict[str, str] = {}
        for given in tables:
            name, _, path = (part.strip() for part in given.partition("="))
            if not (name and path) or name in files:
                raise InputError(f'--table "{given}": write NAME=FILE, once for each name.')
            files[name] = path
        command(project.metrics.using(definitions, files), **rest)

    return with_metrics


@click.group()
@project_options
def metrics() -> None:
    """Query metrics: the built-in ones, and yours from YAML."""


@metrics.command()
@click.argument("names", metavar="NAME...", nargs=-1, required=True)
@click.option("--grain", help="day, week, month, quarter, year, or a grain of your calendar.")
@click.option("--dimensions", multiple=True, metavar="A,B", help="What to break the metrics down by.")
@click.option(
    "--calc",
    "calcs",
    multiple=True,
    help="A calculation, as JSON or like 'rolling(aggregate=\"sum\", interval=4)'. May be repeated.",
)
@date_range_options
@click.option(
    "--where",
    "conditions",
    multiple=True,
    metavar="SQL",
    help="A condition on the result's columns. May be repeated.",
)
@click.option("--date-alias", metavar="NAME", help="Name of the time column.  [default: date_GRAIN]")
@click.option("--print-sql", is_flag=True, help="Print the SQL and run nothing.")
@click.option(
    "--dialect",
    type=click.Choice(get_args(DialectName), case_sensitive=False),
    help="With --print-sql.  [default: the warehouse's]",
)
@format_option
@pass_metrics
def query(
    layer: Metrics,
    names: tuple[str, ...],
    dimensions: tuple[str, ...],
    calcs: tuple[str, ...],
    conditions: tuple[str, ...],
    print_sql: bool,
    dialect: str | None,
    output_format: str,
    **options: Any,
) -> None:
    """Calculate metrics, by period and by dimension."""
    from martlet.metrics.request import calculate

    if dialect and not print_sql:
        raise InputError("--dialect only says how to print SQL. Add --print-sql.")
    # The line break ends a comment.
    where = " AND ".join(f"({text}\n)" for text in conditions) if conditions[1:] else "".join(conditions)
    request = calculate(
        ",".join(names), dimensions=",".join(dimensions), secondary_calculations=calcs, where=where, **options
    )
    if print_sql:
        write(layer.sql(request, dialect) + "\n")
    else:
        render(layer.run(request), output_format)


@metrics.command("list")
@format_option
@pass_metrics
def list_metrics(layer: Metrics, output_format: str) -> None:
    """List the metrics. JSON and CSV also give their grains and descriptions."""
    from martlet.core.rows import Rows

    rows = layer.list()
    for problem in filter(None, rows.column("problem")):
        echo(problem, err=True)
    if output_format in ("table", "markdown"):
        usable = [row | {"dimensions": ", ".join(row["dimensions"])} for row in rows if not row["problem"]]
        rows = Rows.of(("name", "label", "calculation_method", "model", "dimensions"), usable)
    render(rows, output_format)


@metrics.command()
@click.argument("names", metavar="[NAME]...", nargs=-1)
@format_option
@pass_metrics
def validate(layer: Metrics, names: tuple[str, ...], output_format: str) -> None:
    """Check definitions against the real tables. Exits 1 if one has a fault."""
    rows = layer.validate(names)
    if output_format == "table":
        for row in rows:
            echo(f"{row['status']:<8} {row['problem'] or row['metric']}")
    else:
        render(rows, output_format)
    if "error" in rows.column("status"):
        sys.exit(1)


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="Any but loopback needs a token.")
@click.option(
    "--port", default=8580, show_default=True, type=click.IntRange(0, 65535), help="0 picks a free one."
)
@pass_metrics
def serve(layer: Metrics, host: str, port: int) -> None:
    """Serve metrics over HTTP, with a page to explore them."""
    try:
        from martlet.metrics.server import Server
    except ModuleNotFoundError as error:
        raise InputError(f"`martlet serve` needs {error.name}. Run: pip install 'martlet[serve]'") from None
    server = Server(layer, host, port)
    echo(f"Serving metrics at {server.url}. Stop with Ctrl-C.", err=True)
    with suppress(KeyboardInterrupt):
        server.run()


COMMANDS = (metrics, serve)
