"""dbt's runs, lineage, schema changes and column history."""

from martlet.core.rows import Rows
from martlet.report.reader import Reader, Section

MOST_RUNS = 1000
MOST_STEPS = 20_000
MOST_CHANGES = 2000
MOST_MEASUREMENTS = 60_000


def read(observe: Reader) -> Section:
    if not (observe.has("invocations") and observe.read("any_invocation")):
        return {}
    runs = observe.read("dbt_runs", most=MOST_RUNS)
    return {
        "runs": runs,
        "steps": observe.read("run_steps", invocations=_with_timelines(runs) or [""]),
        "nodes": observe.read("lineage"),
        "changes": observe.read("recent_changes", most=MOST_CHANGES),
        "history": observe.read("column_history", most=MOST_MEASUREMENTS),
    }


def _with_timelines(runs: Rows) -> list[str]:
    """The newest, whole: half a timeline would mislead."""
    chosen, steps = [], 0
    for run in runs:
        if steps >= MOST_STEPS:
            break
        chosen.append(run["id"])
        steps += run["nodes"]
    return chosen
