"""The `martlet` command."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING

import click

from martlet.cli import advice, cost, dbt, demo, ga4, grafana, metrics, observe, report, sizes
from martlet.cli.common import build_options, format_option, pass_project, project_options
from martlet.cli.output import echo, render, render_builds
from martlet.cli.running import run_as_program
from martlet.core.errors import utf8

if TYPE_CHECKING:
    from martlet.project import Project


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="martlet")
@project_options
def martlet() -> None:
    """Cost, health, column sizes, GA4 marts and metrics for teams that run dbt on BigQuery.

    Try `martlet demo` first. Exit codes: 0 done, 1 a check found something, 2 bad input or settings,
    3 the warehouse failed.
    """


@martlet.command()
@pass_project
def init(project: Project) -> None:
    """Write a commented martlet.yml."""
    echo(f"Wrote {project.init()}.")


@martlet.command()
@build_options
@pass_project
def build(project: Project, output_format: str, **options: bool) -> None:
    """Build every capability that martlet.yml configures."""
    render_builds(project.build(**options), output_format, options["dry_run"])


@martlet.command()
@format_option
@pass_project
def doctor(project: Project, output_format: str) -> None:
    """Check settings, sources, access and freshness.

    It writes nothing, says how to mend each fault, and exits with 1 if it finds any.
    """
    rows = project.doctor()
    render(rows, output_format, whole_cells=True)
    sys.exit(0 if set(rows.column("status")) == {"ok"} else 1)


@martlet.command(context_settings={"ignore_unknown_options": True})
@click.argument("query")
@format_option
@pass_project
def sql(project: Project, query: str, output_format: str) -> None:
    """Read the marts with a SELECT in the warehouse's own dialect.

    With - as QUERY, it is read from standard input.
    """
    if query == "-":
        query = sys.stdin.buffer.read().decode(errors="surrogateescape")
    render(project.sql(utf8(query, "The query")), output_format)


for _module in (advice, cost, dbt, demo, ga4, grafana, metrics, observe, report, sizes):
    for _command in _module.COMMANDS:
        martlet.add_command(_command)


def main() -> None:
    run_as_program(martlet, "martlet")
