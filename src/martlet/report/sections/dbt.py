"""dbt's runs, lineage, schema changes and column history."""

from martlet.core.rows import Row, Rows
from martlet.report.reader import Reader, Section

MOST_RUNS = 1000
MOST_STEPS = 20_000
MOST_CHANGES = 2000
MOST_MEASUREMENTS = 60_000


def read(observe: Reader) -> Section:
    if not (observe.has("invocations") and observe.read("any_invocation")):
        return {}
    found = observe.read("dbt_runs", most=MOST_RUNS)
    runs = Rows.of((column for column in found.columns if not column.startswith("day_")), found[:MOST_RUNS])
    days = {(run["day"], run["day_runs"], run["day_failed"]) for run in found if run["day_runs"]}
    steps = _with_versions(observe.read("run_steps", invocations=_with_timelines(runs) or [""]))
    return {
        "runs": runs,
        "days": Rows(("day", "runs", "failed"), sorted(days)),
        "steps": Rows.of((column for column in steps.columns if column != "node_id"), steps),
        "nodes": _with_versions(observe.read("lineage")),
        "changes": _with_versions(observe.read("recent_changes", most=MOST_CHANGES)),
        "history": observe.read("column_history", most=MOST_MEASUREMENTS),
    }


def _with_versions(nodes: Rows) -> Rows:
    """dbt gives a version only in the id: `orders.v2` for a model, and `adds_up_v2` for its unit test."""

    def versioned(node: Row) -> Row:
        _, _, ending = node["node_id"].rpartition(f".{node['name']}")
        return node | {"name": node["name"] + ending} if ending.startswith((".v", "_v")) else node

    return Rows.of(nodes.columns, map(versioned, nodes))


def _with_timelines(runs: Rows) -> list[str]:
    """The newest, whole: half a timeline would mislead."""
    chosen, steps = [], 0
    for run in runs:
        if steps >= MOST_STEPS:
            break
        chosen.append(run["id"])
        steps += run["nodes"]
    return chosen
