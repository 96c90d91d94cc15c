"""Presents a BigQuery table as a relation of a declared shape."""

from martlet.core.errors import InputError
from martlet.core.types import Type
from martlet.warehouse.bigquery.dialect import BigQueryDialect
from martlet.warehouse.query import Subquery
from martlet.warehouse.shapes import JSON_MAP, Layout, Presenter, Shape, json_key, segments


def present(table: str, actual: Type, shape: Shape, layout: Layout, where: str | None = None) -> Subquery:
    """`table` is a FROM item whose columns are `actual`. `where` names them as `raw.column`."""
    listed = ",\n  ".join(_BigQueryPresenter(BigQueryDialect(""), shape, layout).expressions("raw", actual))
    return Subquery(f"SELECT\n  {listed}\nFROM {table} AS raw" + (f"\nWHERE {where}" if where else ""))


class _BigQueryPresenter(Presenter):
    def from_json(self, text: str, actual: Type, path: str, depth: int, declared: Type) -> str | None:
        pointer = "".join(["$", *(f".{name}" for name in segments(path)[depth:])])
        if path.endswith(JSON_MAP):
            pairs = f"JSON_QUERY({text}, '{pointer}')"
            pairs = pairs if actual.name == "JSON" else f"PARSE_JSON({pairs})"
            # JSON_KEYS quotes a key that is not a plain name.
            key = "TRIM(quoted, '\"')"
            pair = self.dialect.struct({"key": key, "value": f"JSON_VALUE({pairs}[{key}])"})
            return self._unless_absent(text, pointer, self.each(f"JSON_KEYS({pairs}, 1)", "quoted", pair))
        return self._read(text, pointer, declared)

    def _unless_absent(self, text: str, pointer: str, value: str) -> str:
        """An absent list or record must be NULL, so that the next path is tried."""
        return f"IF(JSON_QUERY({text}, '{pointer}') IS NULL, NULL, {value})"

    def _read(self, text: str, pointer: str, declared: Type) -> str:
        if declared.element:
            items = self.each(
                f"JSON_QUERY_ARRAY({text}, '{pointer}')", "item", self._read("item", "$", declared.element)
            )
            return self._unless_absent(text, pointer, items)
        if declared.fields:
            fields = {
                n: self._read(text, f"{pointer}.{json_key(n, self.layout)}", t) for n, t in declared.fields
            }
            return self._unless_absent(text, pointer, self.dialect.struct(fields))
        value = f"JSON_VALUE({text}, '{pointer}')"
        if declared.name == "TIMESTAMP":
            # Logs give nanoseconds, which a TIMESTAMP refuses.
            value = rf"REGEXP_REPLACE({value}, r'(\.\d{{6}})\d+', r'\1')"
        if declared.name == "INT64":
            value = f"CAST({value} AS NUMERIC)"
        return value if declared.name == "STRING" else f"CAST({value} AS {declared})"

    def each(self, array: str, item: str, body: str) -> str:
        return (
            f"ARRAY(SELECT {body} FROM UNNEST({array}) AS {item} WITH OFFSET AS {item}_at ORDER BY {item}_at)"
        )

    def cast(self, value: str, actual: Type, declared: Type, where: str) -> str:
        if actual.element or actual.fields:
            raise InputError(
                f"The field {where} should be {declared}, but is {actual}. Give the unchanged table."
            )
        if declared.element or declared.fields:
            return self.dialect.literal(None, declared)
        if declared.name == "DATE" and actual.name in ("STRING", "INT64"):
            return f"PARSE_DATE('%Y%m%d', REPLACE(CAST({value} AS STRING), '-', ''))"
        if declared.name == "TIMESTAMP" and actual.name == "INT64":
            return f"TIMESTAMP_MICROS({value})"
        return f"CAST({value} AS {declared})"
