"""The advice, and what is wrong with dbt's latest build."""

from __future__ import annotations

from martlet.advice.finding import counted
from martlet.core.rows import Row, Rows
from martlet.observe.checks.findings import CheckResult
from martlet.report.reader import Section

MOST_SAVINGS = 500
MOST_DOWNSTREAM = 8


def savings(found: Rows) -> Section:
    """The totals count the findings that are not listed too."""
    priced = [usd for usd in found.column("saving_usd_per_month") if usd is not None]
    total = (sum(priced) if priced else None, len(priced), len(found))
    return {"savings": found[:MOST_SAVINGS], "saved": Rows(("usd", "priced", "findings"), [total])}


def health(checked: CheckResult) -> Section:
    trouble = (
        finding
        | {"detail": _without_message(finding), "affected": len(finding["downstream"])}
        | {"downstream": finding["downstream"][:MOST_DOWNSTREAM]}
        for finding in checked.findings
    )
    return {
        "checked": Rows(("id", "unjudged"), [(checked.invocation_id, len(checked.no_baseline))]),
        "trouble": Rows.of(("kind", "node_id", "column_name", "detail", "downstream", "affected"), trouble),
    }


def _without_message(finding: Row) -> str:
    """A database's message may quote a query or a row, with or without quotation marks."""
    if finding["kind"] == "failure" and finding["node_id"]:
        if finding["metric"] == "fail" and (rows := finding["value"]):
            return counted(int(rows), "failing row")
        return f"ended with status {finding['metric']}"
    if finding["kind"] == "stale_source" and finding["value"] is None:
        return "its load time could not be read"
    return str(finding["detail"])
