"""`martlet grafana`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from martlet.cli.common import pass_project
from martlet.cli.output import echo, write

if TYPE_CHECKING:
    from martlet.project import Project


@click.command()
@click.option("--output", "-o", type=click.Path(path_type=Path), help="Write to this file, not to stdout.")
@pass_project
def grafana(project: Project, output: Path | None) -> None:
    """Write a Grafana dashboard for the cost mart in BigQuery.

    It is filled in from --warehouse bigquery://project and --env, and connects to nothing.
    """
    import json

    from martlet.core.files import output_file, write_text

    board = project.grafana()
    text = json.dumps(board, indent=2) + "\n"
    if output:
        write_text(output_file(output, "a Martlet dashboard", f'"title": "{board["title"]}"'), text)
        echo(f"Wrote {output}.", err=True)
    else:
        write(text)


COMMANDS = (grafana,)
