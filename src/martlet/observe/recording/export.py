"""Reads parts back out of history, to copy them elsewhere."""

from collections import defaultdict
from collections.abc import Collection, Iterable

from martlet.core.rows import Row
from martlet.observe.recording.parts import Part
from martlet.observe.recording.store import LEDGER, SHARED
from martlet.runner.mart import Mart
from martlet.warehouse.base import Warehouse

_TABLES = {"node_results": "run_results", "source_results": "sources", "column_measurements": "profile"}
_OF_TARGET = f"""
SELECT recorded.*
FROM {LEDGER} AS recorded
JOIN invocations AS run ON run.command_invocation_id = recorded.command_invocation_id
WHERE COALESCE(run.project_name, @project) = @project AND COALESCE(run.target_name, @target) = @target
ORDER BY run.run_started_at, recorded.command_invocation_id, recorded.part"""


def export_parts(
    warehouse: Warehouse, mart: Mart, project: str, target: str, held: Collection[tuple[str, str]]
) -> list[Part]:
    """The parts of a project and target that are not `held`, with the definitions that are new in them."""

    def rows(table: str, key: str, values: Iterable[object]) -> list[Row]:
        wanted = list(set(values) - {None})
        # Keeps each statement well under BigQuery's megabyte.
        chunks = [wanted[n : n + 10_000] for n in range(0, len(wanted), 10_000)]
        sql = f"SELECT * FROM {table} WHERE {key} IN (SELECT wanted FROM UNNEST(@wanted) AS wanted)"
        found = [row for chunk in chunks for row in warehouse.rows(mart.query(sql, {"wanted": chunk}))]
        return [{name: value for name, value in row.items() if name != "run_date"} for row in found]

    stored = [
        Part(row) for row in warehouse.rows(mart.query(_OF_TARGET, {"project": project, "target": target}))
    ]
    parts = {part.key: part for part in stored if part.key not in held}
    for table in (*_TABLES, "table_observations"):
        for row in rows(table, "command_invocation_id", (invocation for invocation, _ in parts)):
            if part := parts.get((row.pop("command_invocation_id"), _TABLES.get(table) or row["part"])):
                part.tables.setdefault(table, []).append(row)

    def column_sets(part: Part) -> set[int]:
        return {row["column_set_key"] for row in part.tables.get("table_observations", ())}

    sets = defaultdict(list)
    for row in rows(
        "column_sets", SHARED["column_sets"], (k for p in parts.values() for k in column_sets(p))
    ):
        sets[row["column_set_key"]].append(row)
    for part in parts.values():
        part.tables["column_sets"] = [row for key in column_sets(part) for row in sets[key]]

    sent = {part.header["project_key"] for part in stored if part.key in held} | {None}
    if all(part.header["project_key"] in sent for part in parts.values()):
        return list(parts.values())
    keys = (part.header["project_key"] for part in stored)
    versions = {row["project_key"]: row for row in rows("project_versions", "project_key", keys)}
    defined = {key for version in sent - {None} for key in versions[version]["definition_keys"]}
    for part in parts.values():
        if (version := part.header["project_key"]) not in sent:
            fresh = set(versions[version]["definition_keys"]) - defined
            part.tables["project_versions"] = [versions[version]]
            part.tables["node_definitions"] = rows("node_definitions", "definition_key", fresh)
            sent.add(version)
            defined |= fresh
    return list(parts.values())
