"""`martlet observe`."""

from __future__ import annotations

import os
import sys
from typing import TYPE_CHECKING

import click

from martlet.cli.common import format_option, make_project, pass_project, project_options
from martlet.cli.output import echo, render
from martlet.core.errors import MartletError

if TYPE_CHECKING:
    from martlet.core.rows import Rows
    from martlet.project import Project


@click.group()
@project_options
def observe() -> None:
    """Record dbt runs, profile what they built and find trouble."""


@observe.command()
@click.argument("target_dir", nargs=-1)
@click.option("--profile", is_flag=True, help="Also measure what the run built, through your dbt.")
@pass_project
def record(project: Project, target_dir: tuple[str, ...], profile: bool) -> None:
    """Record dbt's artifacts, once per invocation.

    TARGET_DIR holds manifest.json, run_results.json, sources.json or catalog.json, plain or gzipped, or has
    such folders below it. By default it is "observe.sources", or else the dbt project's target folder.
    """
    for sentence in project.observe.record(target_dir, profile=profile).sentences(False):
        echo(sentence)


@observe.command(context_settings={"allow_interspersed_args": False})
@click.argument("command", nargs=-1, metavar="-- dbt COMMAND [OPTIONS]")
@click.option("--profile/--no-profile", default=True, show_default=True, help="Measure what the run built.")
@project_options
def run(command: tuple[str, ...], profile: bool) -> None:
    """Run dbt, record the run and profile what it built.

    The output and the exit code are dbt's, also when recording fails.
    """
    try:
        capability = make_project().observe
    except MartletError as error:
        from martlet.observe.target.process import run_dbt

        code = run_dbt(command, os.environ).exit_code
        echo(f"Warning: the run was not recorded. {error}", err=True)
        sys.exit(code)
    result = capability.run(command, profile=profile)
    for sentence in result.summary:
        echo(sentence, err=True)
    if result.problem:
        echo(f"Warning: recording did not finish. {result.problem}", err=True)
    sys.exit(result.exit_code)


@observe.command()
@click.option("--invocation", metavar="ID", help="Check this invocation, not the latest build.")
@format_option
@pass_project
def check(project: Project, invocation: str | None, output_format: str) -> None:
    """List failures, schema changes, stale sources, slow-downs and anomalies. Exit 1 if there are any."""
    result = project.observe.check(invocation)
    if output_format != "table":
        render(result.findings, output_format)
    elif result.findings:
        render(_for_people(result.findings), output_format)
    for sentence in result.summary:
        echo(sentence, err=output_format != "table")
    sys.exit(1 if result.findings else 0)


def _for_people(findings: Rows) -> Rows:
    from martlet.core.rows import Rows

    rows = [row | {"downstream": ", ".join(row["downstream"])} for row in findings]
    return Rows.of(("kind", "node_id", "column_name", "detail", "downstream"), rows)


COMMANDS = (observe,)
