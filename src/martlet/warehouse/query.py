"""What callers hand to a warehouse: table definitions and GoogleSQL queries."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from martlet.core.types import Column

# Written on every table. It goes up only together with a migration of stored history.
STORE_FORMAT = 1


class TableName(NamedTuple):
    """Without a schema it is a temporary table; without a project it is in the warehouse's own."""

    schema: str | None
    name: str
    project: str | None = None

    def __str__(self) -> str:
        return ".".join(filter(None, (self.project, self.schema, self.name)))


@dataclass(frozen=True)
class Subquery:
    """A SELECT that is already in the engine's own dialect, such as a presented source."""

    sql: str


@dataclass(frozen=True)
class Query:
    """GoogleSQL, with the values of its `@parameters` and the tables behind its bare names."""

    sql: str
    params: Mapping[str, object] = field(default_factory=dict)
    tables: Mapping[str, TableName | Subquery] = field(default_factory=dict)
    # CTEs that are cheaper to work out at each mention, as BigQuery does with all, than to hold in memory.
    streamed: frozenset[str] = frozenset()
    # A user's own model, which may use any of GoogleSQL.
    by_user: bool = False


@dataclass(frozen=True)
class Table:
    """A table or view of Martlet's. Without `columns` it takes those of its query."""

    name: TableName
    columns: tuple[Column, ...] = ()
    description: str = ""
    partition_by: str | None = None
    cluster_by: tuple[str, ...] = ()
    require_partition_filter: bool = False
    # For a TIMESTAMP column: HOUR, DAY, MONTH or YEAR.
    partition_unit: str = "DAY"
    duckdb_compression: Mapping[str, str] = field(default_factory=dict)


class TableInfo(NamedTuple):
    """`store_format` is None for a table that Martlet did not make."""

    kind: Literal["table", "view"]
    store_format: int | None
