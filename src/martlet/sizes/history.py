"""Keeps measurements. A run replaces only the rows that an earlier run of the same thing left."""

from collections.abc import Collection, Iterable, Sequence
from datetime import date, datetime

from martlet.core.rows import Row
from martlet.runner.build import Build, on_days
from martlet.sizes.mart import SIZES, STORAGE, TABLE_KEY
from martlet.warehouse.query import Query

# The columns that say what a run measured. A later run of the same takes its place.
_RUNS = {
    SIZES: ("size_date", *TABLE_KEY, "job_partition", "partition_filter"),
    STORAGE: ("size_date", *TABLE_KEY),
}
# BigQuery and DuckDB spell a key of several columns differently, so keys are compared as text.
TABLE_TEXT = "CONCAT(project_id, '\\n', dataset, '\\n', `table`)"
_PERIOD_TEXT = f"CONCAT({TABLE_TEXT}, '\\n', CAST(job_partition AS STRING))"
_KEYS = {
    SIZES: f"CONCAT({_PERIOD_TEXT}, CAST(size_date AS STRING), COALESCE(partition_filter, ''))",
    STORAGE: f"CONCAT({TABLE_TEXT}, CAST(size_date AS STRING))",
}


def run_key(history: str, row: Row) -> tuple[object, ...]:
    return tuple(row[name] for name in _RUNS[history])


def last_runs(history: str, rows: Sequence[Row], rivals: Iterable[Row] = ()) -> list[Row]:
    """The rows, less those for which they or the rivals hold a later run of the same thing."""
    latest: dict[object, datetime] = {}
    for row in (*rows, *rivals):
        key = run_key(history, row)
        latest[key] = max(row["measured_at"], latest.get(key, datetime.min))
    return [row for row in rows if row["measured_at"] == latest[run_key(history, row)]]


def kept_runs(build: Build, history: str, days: Collection[date]) -> Sequence[Row]:
    """The runs that history holds for these days."""
    if not days or not build.has_history:
        return []
    dated, listed = on_days("size_date", days), ", ".join(f"`{name}`" for name in _RUNS[history])
    sql = f"SELECT DISTINCT {listed}, measured_at FROM {history} WHERE {dated.sql}"
    return build.warehouse.rows(build.mart.query(sql, dated.params))


def keep(build: Build, history: str, rows: Sequence[Row]) -> None:
    days = {row["size_date"] for row in rows}
    if build.options.dry_run or not rows:
        build.touch(history, days)
        return
    with build.warehouse.staged_rows(build.mart.models[history].columns, rows) as fresh:
        dated, key = on_days("size_date", days), _KEYS[history]
        where = Query(
            f"{dated.sql} AND {key} IN (SELECT {key} FROM ({fresh.sql}))",
            {**dated.params, **fresh.params},
            fresh.tables,
        )
        build.replace(history, where, fresh, build.warehouse, days)
