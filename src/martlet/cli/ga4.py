"""`martlet ga4`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

from martlet.cli.common import build_options, format_option, limit_option, pass_project, project_options
from martlet.cli.output import echo, render, render_builds

if TYPE_CHECKING:
    from martlet.project import Project

_DAY = "day in the property's time zone, as YYYY-MM-DD."
_start_option = click.option("--start-date", "--from", metavar="DATE", help=f"First {_DAY}")
_end_option = click.option("--end-date", "--to", metavar="DATE", help=f"Last {_DAY}")


@click.group()
@project_options
def ga4() -> None:
    """Build event and session marts from the GA4 export."""


@ga4.command()
@click.argument("sources", nargs=-1, metavar="[SOURCE]...")
@build_options
@pass_project
def build(project: Project, sources: tuple[str, ...], output_format: str, **options: bool) -> None:
    """Load the export and bring the GA4 marts up to date.

    A SOURCE is a file, a folder or a glob of Parquet, JSON, CSV or Avro, or bigquery://project/analytics_123.
    By default it is "ga4.sources" in martlet.yml.
    """
    render_builds([project.ga4.build(sources, **options)], output_format, options["dry_run"])


@ga4.command()
@click.argument("events", nargs=-1, required=True, metavar="EVENT...")
@click.option("--by", metavar="COLUMN", help="Split by a column of sessions or events, as at the first step.")
@click.option(
    "--scope",
    type=click.Choice(["user", "session"], case_sensitive=False),
    default="user",
    show_default=True,
    help="Whether the steps may be spread over a browser's sessions, or must lie in one.",
)
@_start_option
@_end_option
@format_option
@pass_project
def funnel(project: Project, events: tuple[str, ...], output_format: str, **options: Any) -> None:
    """Show how many went through these events, in this order."""
    render(project.ga4.funnel(events, **options), output_format)


@ga4.command()
@_start_option
@_end_option
@limit_option(10, "Rows to name for each problem")
@format_option
@pass_project
def check(project: Project, output_format: str, **options: Any) -> None:
    """Test keys, accepted values, missing days and freshness. Exit 1 if any row fails."""
    findings = project.ga4.check(**options)
    if findings or output_format != "table":
        render(findings, output_format)
    if findings:
        raise SystemExit(1)
    echo("All checks pass.", err=output_format != "table")


COMMANDS = (ga4,)
