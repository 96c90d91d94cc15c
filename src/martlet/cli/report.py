"""`martlet report`."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from martlet.cli.common import date_range_options, pass_project
from martlet.cli.output import echo

if TYPE_CHECKING:
    from martlet.project import Project


@click.command()
@click.option(
    "--output", "-o", metavar="FILE", default="report.html", show_default=True, help="Where to write."
)
@click.option("--anonymize", is_flag=True, help="Replace people with person-1, person-2 and so on.")
@date_range_options
@pass_project
def report(
    project: Project, output: str, anonymize: bool, start_date: str | None, end_date: str | None
) -> None:
    """Write one HTML file with spend, savings, dbt's health, sizes and traffic. It opens offline."""
    path = project.report.write(output, anonymize=anonymize, start_date=start_date, end_date=end_date)
    echo(f"Wrote {path} ({path.stat().st_size / 1e6:.1f} MB).")


COMMANDS = (report,)
