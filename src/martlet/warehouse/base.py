"""What every warehouse can do. Queries are GoogleSQL unless a method says `native`."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple
from uuid import uuid4

from martlet.core.errors import WarehouseError
from martlet.core.rows import Rows
from martlet.core.types import Column, Typed, row_type
from martlet.warehouse.dialect import Dialect
from martlet.warehouse.query import STORE_FORMAT, Query, Subquery, Table, TableInfo, TableName

if TYPE_CHECKING:
    import pyarrow as pa

_MOST_LITERAL_ROWS = 50
_MOST_LITERAL_CHARACTERS = 100_000


class Spend(NamedTuple):
    """What this command's own queries have been billed."""

    billed_bytes: int
    usd: float

    def __str__(self) -> str:
        return f"{self.billed_bytes / 2**30:,.2f} GiB (${self.usd:,.4f} on demand)"

    @classmethod
    def total(cls, parts: Iterable[Spend | None]) -> Spend | None:
        known = [part for part in parts if part]
        return (
            cls(sum(part.billed_bytes for part in known), sum(part.usd for part in known)) if known else None
        )


class Warehouse(ABC):
    dialect: Dialect
    # How many models may run at once, and how much one statement may take on.
    parallelism: int = 1
    most_window_rows: ClassVar[int | None] = None
    most_window_days: ClassVar[int | None] = None
    _spend: Spend | None = None

    @abstractmethod
    def run(self, statements: Sequence[str], label: str) -> None:
        """Run native statements in order. `label` names the work in errors and job labels."""

    @abstractmethod
    def native_rows(self, sql: str) -> Rows: ...

    @abstractmethod
    def native_arrow(self, sql: str) -> pa.RecordBatchReader:
        """A stream, to be read before the warehouse is asked anything else."""

    @abstractmethod
    def read_only_rows(self, sql: str) -> Rows:
        """Run a user's native query, refusing anything that writes."""

    @abstractmethod
    def columns(self, name: TableName) -> list[Column] | None:
        """Of any table or view; None if there is none."""

    @abstractmethod
    def _list_tables(self, schema: str) -> dict[str, TableInfo]: ...

    @abstractmethod
    def writing(self, schema: str) -> AbstractContextManager[None]:
        """Create the schema and keep other writers out. DuckDB also makes the block one transaction."""

    @abstractmethod
    def staged_arrow(
        self, columns: Sequence[Column], data: pa.RecordBatchReader
    ) -> AbstractContextManager[TableName]:
        """A temporary table that holds the data, whose columns are `columns` in order."""

    def estimate(self, query: Query) -> Spend | None:
        """What the query would be billed; None where queries are free or it cannot be told."""
        return None

    def spend(self) -> Spend | None:
        """None if nothing ran in BigQuery."""
        return self._spend

    def spent_elsewhere(self, spend: Spend | None) -> None:
        """Count what reading a BigQuery source cost."""
        self._spend = Spend.total([self._spend, spend])

    def cancel(self) -> None:  # noqa: B027
        """Stop what other threads are waiting for."""

    def close(self) -> None:  # noqa: B027
        """Let go of files and connections."""

    def rows(self, query: Query) -> Rows:
        return self.native_rows(self.dialect.select(query))

    def tables(self, schema: str) -> dict[str, TableInfo]:
        """The schema's tables and views by lower-case name. Refuses a store from a later release."""
        tables = self._list_tables(schema)
        for name, info in tables.items():
            if (info.store_format or 0) > STORE_FORMAT:
                raise WarehouseError(
                    f"{schema}.{name} has store format {info.store_format}, but this Martlet reads up to "
                    f"{STORE_FORMAT}. Upgrade Martlet; nothing was changed."
                )
        return tables

    def _scratch_name(self) -> TableName:
        return TableName(None, f"martlet_staged_{uuid4().hex[:12]}")

    @contextmanager
    def staged(self, query: Query) -> Iterator[TableName]:
        """Run the query once, so that its rows can be read several times."""
        name = self._scratch_name()
        self.run(self.dialect.stage(name, query), "staging")
        yield name
        self.run(self.dialect.drop(name), "staging")

    @contextmanager
    def staged_rows(self, columns: Sequence[Column], rows: Sequence[Mapping[str, Any]]) -> Iterator[Query]:
        """A query that gives these rows, however many they are. A missing key is NULL, and times are UTC."""
        if len(rows) <= _MOST_LITERAL_ROWS and len(repr(rows)) <= _MOST_LITERAL_CHARACTERS:
            fields = ", ".join(f"given.`{column.name}`" for column in columns)
            values = Typed(f"ARRAY<{row_type(columns)}>", list(rows))
            yield Query(f"SELECT {fields} FROM UNNEST(@given) AS given", {"given": values})
            return
        import pyarrow as pa

        listed = Rows.of((column.name for column in columns), rows)
        table = listed.to_arrow(pa.schema(row_type(columns).to_arrow()))
        with self.staged_arrow(columns, table.to_reader()) as name:
            yield select_all(name)

    def define_view(self, table: Table, query: Query) -> None:
        self.run(self.dialect.view(table, query), table.name.name)

    def replace(self, table: Table, where: Query | None, queries: Sequence[Query]) -> None:
        """Delete the rows that meet a condition and insert the queries' rows, all or nothing."""
        statements = self.dialect.delete(table.name, where) if where else []
        for query in queries:
            statements += self.dialect.insert(table, query)
        self.run(self.dialect.atomically(statements), table.name.name)

    def absent(self, table: Table, query: Query, where: Query) -> Query:
        """The rows of `query` that the table does not hold among its rows that meet `where`."""
        stored = Query(f"SELECT * FROM stored WHERE {where.sql}", where.params, {"stored": table.name})
        return select_all(Subquery(self.dialect.absent_rows(table.columns, query, stored)))


def select_all(table: TableName | Subquery) -> Query:
    return Query("SELECT * FROM source", tables={"source": table})
