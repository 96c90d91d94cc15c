"""`martlet cost`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

from martlet.cli.common import (
    build_options,
    date_range_options,
    format_option,
    limit_option,
    pass_project,
    project_options,
)
from martlet.cli.output import render, render_builds

if TYPE_CHECKING:
    from martlet.project import Project


@click.group()
@project_options
def cost() -> None:
    """Find out what BigQuery costs, and why."""


@cost.command()
@click.argument("sources", nargs=-1, metavar="[SOURCE]...")
@build_options
@pass_project
def build(project: Project, sources: tuple[str, ...], output_format: str, **options: bool) -> None:
    """Load jobs and bring the cost mart up to date.

    A SOURCE is a file, a folder, a glob or bigquery://project[/dataset[/table]] that holds audit log
    entries, INFORMATION_SCHEMA.JOBS rows or job resources. By default it is "cost.sources" in martlet.yml.
    """
    render_builds([project.cost.build(sources, **options)], output_format, options["dry_run"])


@cost.command()
@click.option(
    "--by",
    type=click.Choice(
        ["user", "client", "project", "model", "table", "label", "query", "error"], case_sensitive=False
    ),
    default="user",
    show_default=True,
    help="What to group by. Queries that differ only in literals are one.",
)
@click.option("--label", metavar="KEY", help="With --by label, group by this label alone.")
@date_range_options
@limit_option(20, "Rows before the rest are added up")
@format_option
@pass_project
def top(project: Project, output_format: str, **options: Any) -> None:
    """Show where the money goes, costliest first."""
    render(project.cost.top(**options), output_format)


@cost.command()
@click.argument("table")
@click.option("--date", "day", metavar="DATE", help="Explain this day's scores, not the latest.")
@format_option
@pass_project
def explain(project: Project, table: str, day: str | None, output_format: str) -> None:
    """Show why a table scores as it does.

    TABLE is project.dataset.table, or the end of that.
    """
    render(project.cost.explain(table, day=day), output_format)


COMMANDS = (cost,)
