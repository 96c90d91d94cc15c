"""Every table and column that any capability knows of, and Martlet's own."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from martlet.core.dates import ALL_TIME
from martlet.core.rows import Row, Rows
from martlet.report.reader import Reader, Section

MOST_COLUMNS = 500_000
_TABLE = ("name", "kind", "description", "node_id", "row_count", "bytes", "last_read", "column_count")
_COLUMN = ("table", "name", "type", "bytes", "description")


def read(cost: Reader, observe: Reader, sizes: Reader, every: Sequence[Reader]) -> Section:
    """Both lists start with what is most worth keeping. `table` is a position in the tables."""
    tables: dict[str, Row] = defaultdict(dict)
    columns: dict[str, dict[str, list[Any]]] = defaultdict(dict)
    if observe.has("invocations"):
        for row in observe.read("dbt_tables"):
            tables[row["name"]] |= row
        for table, name, kind, description in observe.read("dbt_columns").tuples:
            columns[table][name.lower()] = [name, kind, None, description]
    if sizes.has("daily_column_sizes"):
        for row in sizes.read("sized_tables", last_day=ALL_TIME.end):
            tables[row["name"]] |= row
        for table, name, kind, size in sizes.read(
            "sized_fields", last_day=ALL_TIME.end, most=MOST_COLUMNS
        ).tuples:
            columns[table].setdefault(name.lower(), [name, kind, None, None])[2] = size
    if cost.has("job_objects"):
        for row in cost.read("logged_tables"):
            tables[row["name"]] = row | tables[row["name"]]
    for table, own in _own(every):
        tables[table["name"]], columns[table["name"]] = table, own
    for name, table in tables.items():
        table["column_count"] = max(len(columns[name]), table.get("column_count") or 0) or None
    listed = [(n, *column) for n, name in enumerate(tables) for column in columns[name].values()]
    return {"tables": Rows.of(_TABLE, tables.values()), "columns": Rows(_COLUMN, listed)} if tables else {}


def _own(readers: Sequence[Reader]) -> Iterator[tuple[Row, dict[str, list[Any]]]]:
    for reader in readers:
        for name, model in reader.mart.models.items():
            if reader.has(name):
                yield (
                    {
                        "name": f"{reader.mart.schema}.{name}",
                        "kind": "Martlet",
                        "description": model.description,
                    },
                    {c.name: [c.name, str(c.type), None, c.description] for c in model.columns},
                )
