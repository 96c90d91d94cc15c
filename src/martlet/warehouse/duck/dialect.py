"""DuckDB's statements."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

from martlet.core.dates import naive_utc
from martlet.core.types import Column, Type
from martlet.warehouse.dialect import Dialect, type_of
from martlet.warehouse.googlesql import bare_names
from martlet.warehouse.query import STORE_FORMAT, Query, Subquery, Table, TableName

TYPE_NAMES = {
    "BOOL": "BOOLEAN",
    "BYTES": "BLOB",
    "FLOAT64": "DOUBLE",
    "INT64": "BIGINT",
    "MAP": "MAP(VARCHAR, VARCHAR)",
    "STRING": "VARCHAR",
}
_MOST_LISTED = 100
MARK = re.compile(r"Built by Martlet, store format (\d+)\.$")


class DuckDialect(Dialect):
    name = "duckdb"

    def identifier(self, name: str) -> str:
        return '"' + name.replace('"', '""') + '"'

    def table(self, name: TableName) -> str:
        return ".".join(self.identifier(part) for part in (name.project, name.schema, name.name) if part)

    def type(self, kind: Type) -> str:
        if kind.element:
            return f"{self.type(kind.element)}[]"
        if kind.fields:
            return f"STRUCT({', '.join(f'{self.identifier(n)} {self.type(t)}' for n, t in kind.fields)})"
        return TYPE_NAMES.get(kind.name, kind.name)

    def string(self, text: str) -> str:
        quoted = "'" + text.replace("'", "''") + "'"
        return "(" + quoted.replace("\0", "' || chr(0) || '") + ")" if "\0" in text else quoted

    def literal(self, value: Any, kind: Type | None = None) -> str:
        """A long list of names, or of records of them, goes as JSON, which DuckDB parses 50 times as fast."""
        if isinstance(value, list) and len(value) > _MOST_LISTED:
            kind = kind or type_of(value)
            assert kind.element
            fields = dict(kind.element.fields)
            if {leaf.name for leaf in fields.values() or [kind.element]} <= {"STRING", "TIMESTAMP"}:
                items = [{name: item.get(name) for name in fields} for item in value] if fields else value
                text = json.dumps(items, default=lambda moment: naive_utc(moment).isoformat())
                return f"CAST(CAST({self.string(text)} AS JSON) AS {self.type(kind)})"
        return super().literal(value, kind)

    def _array(self, kind: Type, items: list[str]) -> str:
        return f"CAST([{', '.join(items)}] AS {self.type(kind)})"

    def struct(self, fields: Mapping[str, str]) -> str:
        return "{" + ", ".join(f"{self.string(name)}: {value}" for name, value in fields.items()) + "}"

    def select(self, query: Query) -> str:
        from martlet.warehouse.duck.templates import lower

        tables = {
            name: f"({table.sql})" if isinstance(table, Subquery) else self.table(table)
            for name, table in query.tables.items()
            if name in bare_names(query.sql)
        }
        return lower(query, lambda name: self.literal(query.params[name]), tables)

    def translation_stamp(self) -> str:
        from martlet.warehouse.duck.templates import installed_rules

        return installed_rules()

    def create_schema(self, schema: str) -> list[str]:
        return [f"CREATE SCHEMA IF NOT EXISTS {self.identifier(schema)}"]

    def create(self, table: Table) -> list[str]:
        packed = {name: f" USING COMPRESSION {way}" for name, way in table.duckdb_compression.items()}
        columns = ", ".join(
            f"{self.identifier(c.name)} {self.type(c.type)}{packed.get(c.name, '')}" for c in table.columns
        )
        return [f"CREATE TABLE {self.table(table.name)} ({columns})", *self._comments(table, "TABLE")]

    def rebuild(self, table: Table, query: Query) -> list[str]:
        if table.columns:
            return [*self.drop(table.name), *self.create(table), *self.insert(table, query)]
        created = f"CREATE OR REPLACE TABLE {self.table(table.name)} AS\n{self.select(query)}"
        return [created, *self._comments(table, "TABLE")]

    def view(self, table: Table, query: Query) -> list[str]:
        typed = ", ".join(
            f"CAST({self.identifier(c.name)} AS {self.type(c.type)}) AS {self.identifier(c.name)}"
            for c in table.columns
        )
        body = f"SELECT {typed or '*'} FROM (\n{self.select(query)}\n)"
        return [f"CREATE OR REPLACE VIEW {self.table(table.name)} AS\n{body}", *self._comments(table, "VIEW")]

    def _comments(self, table: Table, kind: str) -> list[str]:
        name = self.table(table.name)
        mark = f"{table.description} Built by Martlet, store format {STORE_FORMAT}.".strip()
        return [
            f"COMMENT ON {kind} {name} IS {self.string(mark)}",
            *(
                f"COMMENT ON COLUMN {name}.{self.identifier(c.name)} IS {self.string(c.description)}"
                for c in table.columns
            ),
        ]

    def stage(self, name: TableName, query: Query) -> list[str]:
        return [f"CREATE TEMP TABLE {self.table(name)} AS\n{self.select(query)}"]

    def absent_rows(self, columns: Sequence[Column], query: Query, stored: Query) -> str:
        names = [self.identifier(column.name) for column in columns]
        same = " AND ".join(f"fresh.{name} IS NOT DISTINCT FROM kept.{name}" for name in names)
        return f"FROM ({self.select(query)}) AS fresh ANTI JOIN ({self.select(stored)}) AS kept ON {same}"

    def atomically(self, statements: list[str]) -> list[str]:
        # Every write already runs inside the transaction of `writing`.
        return statements
