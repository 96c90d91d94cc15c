"""The shop's saved column sizes and table storage, a snapshot a week."""

from datetime import date
from pathlib import Path

from martlet.core.files import write_text
from martlet.core.formats import as_csv
from martlet.core.rows import Row, Rows
from martlet.demo.company import CALENDAR, GIB, LAST_DAY, PROJECT, TABLES, ShopTable

SETTINGS = """
sizes:
  sources: [sizes]
"""
_SNAPSHOTS = CALENDAR[::-7][::-1]
# The share of today's bytes that each week added.
_WEEKLY_GROWTH = {"raw.events.payload": 0.035}
_USUAL_GROWTH = 0.008
# Loaded events are repetitive and seldom touched. Marts pack less well, and every rebuild leaves a copy.
_COMPRESSION = {"raw": 9, "staging": 4, "marts": 3}
_TIME_TRAVEL_DAYS = _FAIL_SAFE_DAYS = 7


def write_sizes(folder: Path) -> None:
    stored = [table for table in TABLES.values() if table.materialized != "view"]
    sizes = [row for day in _SNAPSHOTS for table in stored for row in _size_rows(table, day)]
    storage = [_storage_row(table, day) for day in _SNAPSHOTS for table in stored]
    for name, rows in (("size.csv", sizes), ("table_storage.csv", storage)):
        write_text(folder / "sizes" / name, as_csv(Rows.of(rows[0], rows)))


def _column_bytes(table: ShopTable, day: date) -> dict[str, int]:
    weeks_ago = (LAST_DAY - day).days / 7
    return {
        name: round(gib * GIB * (1 - weeks_ago * _WEEKLY_GROWTH.get(f"{table.name}.{name}", _USUAL_GROWTH)))
        for name, gib in table.columns.items()
    }


def _size_rows(table: ShopTable, day: date) -> list[Row]:
    dataset, name = table.name.split(".")
    return [
        {
            "job_partition": f"{day}T00:00:00",
            "project_id": PROJECT,
            "dataset": dataset,
            "table": name,
            "field": field,
            "table_partition": None,
            "size_in_bytes": size,
            "accuracy": "PRECISE",
            "measured_at": f"{day}T23:00:00",
        }
        for field, size in _column_bytes(table, day).items()
    ]


def _storage_row(table: ShopTable, day: date) -> Row:
    dataset, name = table.name.split(".")
    sizes = _column_bytes(table, day).values()
    logical = sum(sizes)
    physical = logical // _COMPRESSION[dataset]
    if not table.parents:
        old_share, rewritten_a_day = 0.5, 0.002
    elif table.materialized == "incremental":
        old_share, rewritten_a_day = 0.4, 0.02 * table.runs_a_day
    else:
        old_share, rewritten_a_day = 0, table.runs_a_day
    time_travel = round(physical * rewritten_a_day * _TIME_TRAVEL_DAYS)
    return {
        "snapshot_date": day,
        "project_id": PROJECT,
        "table_schema": dataset,
        "table_name": name,
        "table_type": "BASE TABLE",
        "deleted": False,
        "total_rows": min(sizes) // 8,
        "active_logical_bytes": logical - round(logical * old_share),
        "long_term_logical_bytes": round(logical * old_share),
        "active_physical_bytes": physical - round(physical * old_share) + time_travel,
        "long_term_physical_bytes": round(physical * old_share),
        "time_travel_physical_bytes": time_travel,
        "fail_safe_physical_bytes": round(physical * rewritten_a_day * _FAIL_SAFE_DAYS),
        "storage_billing_model": "LOGICAL",
    }
