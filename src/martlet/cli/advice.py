"""`martlet advise` and `martlet alert`."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING

import click

from martlet.cli.common import format_option, limit_option, pass_project
from martlet.cli.output import echo, render, write

if TYPE_CHECKING:
    from martlet.core.rows import Row
    from martlet.project import Project


@click.command()
@click.option("--kind", "kinds", multiple=True, metavar="KIND", help="Only this kind, such as unread_model.")
@limit_option(0, "Most findings")
@click.option("--editions", is_flag=True, help="Instead, price each project on demand and in each edition.")
@format_option
@pass_project
def advise(project: Project, kinds: tuple[str, ...], limit: int, editions: bool, output_format: str) -> None:
    """List what to change, by the dollars a month that it would save. Nothing is applied."""
    if editions and (kinds or limit):
        raise click.UsageError("--editions goes without --kind and --limit.")
    rows = project.advice.editions() if editions else project.advice.findings(kinds, limit)
    if editions or output_format != "table":
        render(rows, output_format)
        return
    from martlet.advice.finding import dollars

    paragraphs = [_paragraph(number, finding) for number, finding in enumerate(rows, 1)]
    if total := sum(filter(None, rows.column("saving_usd_per_month"))):
        paragraphs.append(f"Together: about {dollars(total)} a month, with no dollar counted twice.\n")
    write("\n".join(paragraphs) or "No findings.\n")


def _paragraph(number: int, finding: Row) -> str:
    """Sentences are wrapped, but not the lines of a fix that are there to be copied."""
    import shutil
    import textwrap

    from martlet.advice.finding import dollars
    from martlet.core.formats import printable

    saving = finding["saving_usd_per_month"]
    amount = f"{dollars(finding['cost_usd'])} seen" if saving is None else f"{dollars(saving)} a month"
    advice, *commands = map(printable, finding["fix"].splitlines())
    heading = printable(f"{number}. {amount}  {finding['kind']}  {finding['subject']}")
    lines = [click.style(heading, bold=True) if sys.stdout.isatty() else heading]
    for title, text in (("Evidence", finding["evidence"]), ("Estimate", finding["method"]), ("Fix", advice)):
        lines += textwrap.wrap(
            printable(text),
            min(110, shutil.get_terminal_size((110, 24)).columns),
            initial_indent=f"   {title:<10}",
            subsequent_indent=" " * 13,
            break_long_words=False,
            break_on_hyphens=False,
        )
    return "\n".join([*lines, *(" " * 13 + command for command in commands), ""])


@click.command()
@click.option("--dry-run", is_flag=True, help="List what would be sent. Send nothing, remember nothing.")
@format_option
@pass_project
def alert(project: Project, dry_run: bool, output_format: str) -> None:
    """Send new dbt trouble, unusual spend, budget forecasts and costly queries to "alerts.targets".

    It exits with 1 if a target could not be reached, and tries that one again next time.
    """
    result = project.alerts.send(dry_run=dry_run)
    if result.alerts or output_format != "table":
        render(result.alerts, output_format, whole_cells=True)
    else:
        echo("Nothing new.")
    for label in result.failed:
        echo(f"Could not send to {label}. Check its address; the next run tries again.", err=True)
    if result.failed:
        sys.exit(1)


COMMANDS = (advise, alert)
