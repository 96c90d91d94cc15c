"""`martlet demo`."""

import shlex

import click

from martlet.cli.common import make_progress, project_options
from martlet.cli.output import echo


@click.command()
@click.argument("directory", metavar="[DIR]", default="martlet-demo")
@project_options
def demo(directory: str) -> None:
    """Write a made-up company's raw inputs into DIR, build them and write DIR/report.html.

    It uses DIR/martlet.yml and DIR/martlet.duckdb, whatever warehouse is set.
    """
    from martlet.advice.finding import dollars, shortened
    from martlet.demo.company import DAYS
    from martlet.project import Project

    # Opened anew without progress, or the advice would repeat its notes.
    project = Project(Project.demo(directory, progress=make_progress()).folder, environ={})
    clients, findings = project.cost.top("client", limit=None), project.advice.findings()
    total, jobs = sum(clients.column("cost_usd")), sum(clients.column("jobs"))
    saving = sum(filter(None, findings.column("saving_usd_per_month")))
    echo(f"A made-up shop spent ${total:,.0f} on {jobs:,} BigQuery jobs in {DAYS} days.")
    echo(f"It could save about {dollars(saving)} a month. The top advice:\n")
    for kind, subject, usd, *_ in [row for row in findings.tuples if row[2]][:5]:
        echo(f"{dollars(usd):>8} a month  {kind:<16} {shortened(subject, 60)}")
    echo(f"\nAll of it, with fixes: martlet --project-dir {shlex.quote(directory)} advise")
    echo(f"Open the report: {project.folder / 'report.html'}")


COMMANDS = (demo,)
