"""`martlet dbt`."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from martlet.cli.common import pass_project, project_options
from martlet.cli.output import echo

if TYPE_CHECKING:
    from martlet.project import Project


@click.group()
@project_options
def dbt() -> None:
    """Work inside a dbt project."""


@dbt.command()
@click.argument("packages", nargs=-1, metavar="[PACKAGE]...")
@click.option("--check", is_flag=True, help="Write nothing, and exit with 1 if the packages are stale.")
@click.option(
    "--target", "-t", "targets", multiple=True, metavar="NAME", help="Seek metrics calls in this target too."
)
@click.option(
    "--vars", "dbt_vars", multiple=True, metavar="YAML", help="Seek them with these dbt variables too."
)
@pass_project
def sync(
    project: Project,
    packages: tuple[str, ...],
    check: bool,
    targets: tuple[str, ...],
    dbt_vars: tuple[str, ...],
) -> None:
    """Write the local dbt packages that the project uses, and those named.

    They are leaner_query, ga4, metrics and dbt_observability.
    """
    result = project.dbt.sync(packages, check=check, targets=targets, dbt_vars=dbt_vars)
    echo("\n".join(result.summary))
    if check and result.stale:
        raise SystemExit(1)


COMMANDS = (dbt,)
