"""Writes an engine's statements. A dialect is pure text in, text out: it connects to nothing."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from datetime import date, datetime
from typing import Any, ClassVar

from martlet.core.dates import naive_utc
from martlet.core.types import Column, Type, Typed, parse_type
from martlet.warehouse.query import Query, Table, TableName

_TYPE_OF = {bool: "BOOL", int: "INT64", float: "FLOAT64", str: "STRING", datetime: "TIMESTAMP", date: "DATE"}


class Dialect(ABC):
    name: ClassVar[str]
    # The schema `cost` is the dataset `martlet_cost` where datasets are shared with other tools.
    schema_prefix: ClassVar[str] = ""

    @abstractmethod
    def identifier(self, name: str) -> str: ...

    @abstractmethod
    def table(self, name: TableName) -> str: ...

    @abstractmethod
    def type(self, kind: Type) -> str: ...

    @abstractmethod
    def string(self, text: str) -> str: ...

    @abstractmethod
    def select(self, query: Query) -> str:
        """The query in this dialect, with its names and parameters filled in."""

    def translation_stamp(self) -> str:
        """Changes with the way in which `select` translates. Empty where it does not."""
        return ""

    @abstractmethod
    def create_schema(self, schema: str) -> list[str]: ...

    @abstractmethod
    def create(self, table: Table) -> list[str]:
        """An empty table."""

    @abstractmethod
    def rebuild(self, table: Table, query: Query) -> list[str]:
        """The table anew, whether or not it exists."""

    @abstractmethod
    def view(self, table: Table, query: Query) -> list[str]: ...

    @abstractmethod
    def stage(self, name: TableName, query: Query) -> list[str]:
        """A table that lasts no longer than the command."""

    @abstractmethod
    def absent_rows(self, columns: Sequence[Column], query: Query, stored: Query) -> str:
        """A SELECT of the rows of `query` that equal no row of `stored`."""

    @abstractmethod
    def atomically(self, statements: list[str]) -> list[str]: ...

    @abstractmethod
    def _array(self, kind: Type, items: list[str]) -> str: ...

    @abstractmethod
    def struct(self, fields: Mapping[str, str]) -> str: ...

    def column_list(self, columns: Iterable[Column]) -> str:
        return ", ".join(self.identifier(column.name) for column in columns)

    def insert(self, table: Table, query: Query) -> list[str]:
        columns = self.column_list(table.columns)
        return [f"INSERT INTO {self.table(table.name)} ({columns})\n{self.projection(table, query)}"]

    def projection(self, table: Table, query: Query) -> str:
        """The query's columns in the table's order."""
        if not table.columns:
            return self.select(query)
        return f"SELECT {self.column_list(table.columns)} FROM (\n{self.select(query)}\n)"

    def delete(self, name: TableName, where: Query) -> list[str]:
        return [f"DELETE FROM {self.table(name)} WHERE {self.select(where)}"]

    def drop(self, name: TableName, kind: str = "table") -> list[str]:
        return [f"DROP {kind.upper()} IF EXISTS {self.table(name)}"]

    def literal(self, value: Any, kind: Type | None = None) -> str:
        """The one place where a value becomes SQL text.

        Views, partition pruning and `--print-sql` all need constants, which rules out bound parameters.
        """
        if isinstance(value, Typed):
            return self.literal(value.value, parse_type(value.type))
        kind = kind or type_of(value)
        if value is None:
            return f"CAST(NULL AS {self.type(kind)})"
        if kind.element:
            return self._array(kind, [self.literal(item, kind.element) for item in value])
        if kind.fields:
            return self.struct({name: self.literal(value.get(name), field) for name, field in kind.fields})
        return self._scalar(value, kind)

    def _scalar(self, value: Any, kind: Type) -> str:
        match kind.name:
            case "STRING":
                return self.string(value)
            case "BOOL":
                return "TRUE" if value else "FALSE"
            case "INT64":
                return f"({int(value)})" if value < 0 else str(int(value))
            case "DATE":
                return f"DATE '{date.isoformat(value)}'"
            case "TIMESTAMP":
                return f"TIMESTAMP '{naive_utc(value).isoformat(' ')}'"
        return f"CAST('{float(value)!r}' AS {self.type(kind)})"


def type_of(value: Any) -> Type:
    if isinstance(value, list | tuple):
        return Type("ARRAY", type_of(value[0] if value else ""))
    return Type(_TYPE_OF[type(value)])
