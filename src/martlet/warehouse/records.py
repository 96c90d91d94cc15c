"""Hands Python dictionaries to a warehouse by its cheapest way."""

from __future__ import annotations

import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import msgspec

from martlet.core.errors import WarehouseError
from martlet.core.rows import Rows
from martlet.core.types import Column
from martlet.warehouse.base import Warehouse, select_all
from martlet.warehouse.query import Query, Subquery


@contextmanager
def staged_records(
    warehouse: Warehouse, columns: Sequence[Column], records: Sequence[Mapping[str, Any]]
) -> Iterator[Query]:
    """A query that gives these rows. A missing key is NULL, and times are naive UTC."""
    dialect = warehouse.dialect
    if dialect.name != "duckdb":
        with warehouse.staged_rows(columns, Rows.of((column.name for column in columns), records)) as query:
            yield query
        return
    # Arrow would import pandas wherever that is installed, which takes longer than most loads.
    with ExitStack() as stack:
        try:
            file = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="martlet-")), "records.jsonl")
            file.write_bytes(msgspec.json.Encoder().encode_lines(records))
        except OSError as error:
            raise WarehouseError(
                f"A scratch file cannot be written ({error.strerror}). "
                "Free some disk, or set TMPDIR to a folder with room."
            ) from None
        types = dialect.struct({column.name: dialect.string(dialect.type(column.type)) for column in columns})
        yield select_all(
            Subquery(
                f"FROM read_json({dialect.string(str(file))}, format = 'newline_delimited', "
                f"columns = {types}, hive_partitioning = false)"
            )
        )
