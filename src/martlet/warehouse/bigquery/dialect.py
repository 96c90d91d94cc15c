"""BigQuery's statements. A model's text goes out as written, with its names and parameters filled in."""

import re
from collections.abc import Mapping, Sequence

from martlet.core.types import Column, Type
from martlet.warehouse.dialect import Dialect
from martlet.warehouse.googlesql import fill
from martlet.warehouse.query import STORE_FORMAT, Query, Subquery, Table, TableName

FORMAT_LABEL = "martlet_format"
_MARK = f"labels = [('{FORMAT_LABEL}', '{STORE_FORMAT}')]"
# A dataset's default expiry would delete history without a word, and only an explicit value overrides it.
LASTING = {"expiration_timestamp": "TIMESTAMP '2200-01-01 00:00:00'", "partition_expiration_days": 100000}
TABLE_LASTS, _PARTITIONS_LAST = (f"{option} = {value}" for option, value in LASTING.items())
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f\u2028\u2029]")


class BigQueryDialect(Dialect):
    name = "bigquery"
    schema_prefix = "martlet_"

    def __init__(self, project: str, location: str | None = None) -> None:
        self.project, self.location = project, location

    def _quoted(self, text: str, quote: str) -> str:
        escaped = text.replace("\\", "\\\\").replace(quote, "\\" + quote)
        return quote + _UNPRINTABLE.sub(lambda match: f"\\u{ord(match[0]):04x}", escaped) + quote

    def identifier(self, name: str) -> str:
        return self._quoted(name, "`")

    def string(self, text: str) -> str:
        return self._quoted(text, "'")

    def table(self, name: TableName) -> str:
        if name.schema is None:
            return self.identifier(name.name)
        if name.name.startswith("INFORMATION_SCHEMA."):
            view = name.name.removeprefix("INFORMATION_SCHEMA.")
            parts = map(self.identifier, (name.project or self.project, name.schema))
            return ".".join(
                (*parts, "INFORMATION_SCHEMA", view if view.isidentifier() else self.identifier(view))
            )
        return self.identifier(f"{name.project or self.project}.{name.schema}.{name.name}")

    def type(self, kind: Type) -> str:
        return str(kind)

    def _array(self, kind: Type, items: list[str]) -> str:
        return f"{kind}[{', '.join(items)}]"

    def struct(self, fields: Mapping[str, str]) -> str:
        return f"STRUCT({', '.join(f'{value} AS {self.identifier(name)}' for name, value in fields.items())})"

    def select(self, query: Query) -> str:
        tables = {
            name: f"(\n{table.sql}\n)" if isinstance(table, Subquery) else self.table(table)
            for name, table in query.tables.items()
        }
        return fill(query.sql, lambda name: self.literal(query.params[name]), tables)

    def create_schema(self, schema: str) -> list[str]:
        options = f" OPTIONS (location = {self.string(self.location)})" if self.location else ""
        return [f"CREATE SCHEMA IF NOT EXISTS {self.identifier(f'{self.project}.{schema}')}{options}"]

    def _options(self, table: Table, *more: str) -> str:
        listed = (f"description = {self.string(table.description)}", _MARK, TABLE_LASTS, *more)
        return f"OPTIONS ({', '.join(listed)})"

    def _definition(self, table: Table) -> str:
        columns = ",\n".join(
            f"  {self.identifier(c.name)} {c.type} OPTIONS (description = {self.string(c.description)})"
            for c in table.columns
        )
        lines, options = [self.table(table.name) + (f" (\n{columns}\n)" if columns else "")], []
        if table.partition_by:
            key = self.identifier(table.partition_by)
            if any(c.name == table.partition_by and c.type.name == "TIMESTAMP" for c in table.columns):
                key = f"TIMESTAMP_TRUNC({key}, {table.partition_unit})"
            lines.append(f"PARTITION BY {key}")
            required = self.literal(table.require_partition_filter)
            options = [f"require_partition_filter = {required}", _PARTITIONS_LAST]
        if table.cluster_by:
            lines.append(f"CLUSTER BY {', '.join(map(self.identifier, table.cluster_by))}")
        return "\n".join([*lines, self._options(table, *options)])

    def create(self, table: Table) -> list[str]:
        return [f"CREATE TABLE IF NOT EXISTS {self._definition(table)}"]

    def rebuild(self, table: Table, query: Query) -> list[str]:
        return [f"CREATE OR REPLACE TABLE {self._definition(table)} AS\n{self.projection(table, query)}"]

    def view(self, table: Table, query: Query) -> list[str]:
        heading = f"CREATE OR REPLACE VIEW {self.table(table.name)}\n{self._options(table)}"
        return [f"{heading} AS\n{self.projection(table, query)}"]

    def stage(self, name: TableName, query: Query) -> list[str]:
        if name.schema is None:
            return [f"CREATE TEMP TABLE {self.table(name)} AS\n{self.select(query)}"]
        expiry = "expiration_timestamp = TIMESTAMP_ADD(CURRENT_TIMESTAMP(), INTERVAL 1 DAY)"
        return [
            f"CREATE OR REPLACE TABLE {self.table(name)} OPTIONS ({_MARK}, {expiry}) AS\n{self.select(query)}"
        ]

    def absent_rows(self, columns: Sequence[Column], query: Query, stored: Query) -> str:
        # BigQuery cannot compare arrays, so rows are compared as text.
        digest = f"SHA256(TO_JSON_STRING(STRUCT({self.column_list(columns)})))"
        kept = f"SELECT {digest} FROM (\n{self.select(stored)}\n)"
        return f"SELECT * FROM (\n{self.select(query)}\n) WHERE {digest} NOT IN ({kept})"

    def atomically(self, statements: list[str]) -> list[str]:
        return ["BEGIN TRANSACTION", *statements, "COMMIT TRANSACTION"] if len(statements) > 1 else statements
