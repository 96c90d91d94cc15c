"""What data that DuckDB can read would weigh in BigQuery, in one scan of each table."""

import glob
import re
from collections.abc import Iterator
from typing import NamedTuple

from martlet.core.sources import SourceFile
from martlet.core.types import Type
from martlet.warehouse.duck.engine import DuckDB
from martlet.warehouse.logical_bytes import FIXED_BYTES

_BIGQUERY_TYPES = (
    (r"BOOL", "BOOL"),
    (r"U?HUGEINT|BIGNUM", "BIGNUMERIC"),
    (r'INT64|U?(TINYINT|SMALLINT|INTEGER|BIGINT)|"?NULL"?', "INT64"),
    (r"FLOAT(64)?", "FLOAT64"),
    (r"DATE", "DATE"),
    (r"TIMESTAMP.*", "TIMESTAMP"),
    (r"TIME.*", "TIME"),
    (r"INTERVAL", "INTERVAL"),
    (r"BYTES", "BYTES"),
    (r"JSON|VARIANT", "JSON"),
    (r"GEOMETRY.*", "GEOGRAPHY"),
    (r"STRING|UUID|ENUM.*", "STRING"),
)
_VARIABLE_BYTES = {
    "STRING": "2 + strlen(CAST({} AS VARCHAR))",
    "BYTES": "2 + octet_length({})",
    "JSON": "strlen(CAST(json(CAST({} AS JSON)) AS VARCHAR))",
}
# A leaf's path, its BigQuery type, and SQL for its bytes in one row.
_Leaf = tuple[tuple[str, ...], str, str | None]


class FieldSize(NamedTuple):
    """`size_in_bytes` is None for a type that has no rule here."""

    names: tuple[str, ...]
    type_name: str
    size_in_bytes: int | None


def is_database(file: SourceFile) -> bool:
    return file.head[8:12] == b"DUCK"


def parquet_scan(duck: DuckDB, file: SourceFile) -> str:
    return f"read_parquet({duck.dialect.string(glob.escape(file.key))}, hive_partitioning = false)"


def database_tables(duck: DuckDB) -> list[tuple[str, str]]:
    """Schemas and names. Views store nothing."""
    listed = "SELECT schema_name, table_name FROM duckdb_tables() WHERE NOT temporary ORDER BY ALL"
    return [(schema, name) for schema, name in duck.native_rows(listed).tuples]


def _bigquery_type(kind: Type) -> str:
    if decimal := re.fullmatch(r"DECIMAL\((\d+), ?(\d+)\)", kind.name):
        precision, scale = map(int, decimal.groups())
        return "NUMERIC" if scale <= 9 and precision - scale <= 29 else "BIGNUMERIC"
    return next(
        (ours for pattern, ours in _BIGQUERY_TYPES if re.fullmatch(pattern, kind.name, re.S)), kind.name
    )


def _leaves(duck: DuckDB, scan: str, value: str, sample: str, kind: Type, depth: int = 0) -> Iterator[_Leaf]:
    """`value` may name a lambda's argument; `sample` has the same type and can stand alone."""
    if kind.name == "MAP":
        # BigQuery loads a map as a list of keys and values.
        value, sample = f"map_entries({value})", f"map_entries({sample})"
        kind = duck.describe(f"SELECT {sample} FROM {scan}")[0].type
    if kind.element:
        item = f"martlet_item{depth}"
        for names, name, size in _leaves(duck, scan, item, f"({sample})[1]", kind.element, depth + 1):
            total = size and f"list_sum(list_transform({value}, lambda {item}: {size}))"
            yield names, name if names else "ARRAY", total
    elif kind.fields:
        for field, inner in kind.fields:
            member, alike = (f"struct_extract({v}, {duck.dialect.string(field)})" for v in (value, sample))
            for names, name, size in _leaves(duck, scan, member, alike, inner, depth):
                yield (field, *names), name, size
    elif (name := _bigquery_type(kind)) in FIXED_BYTES:
        yield (), name, f"CASE WHEN {value} IS NOT NULL THEN {FIXED_BYTES[name]} END"
    else:
        yield (), name, _VARIABLE_BYTES[name].format(value) if name in _VARIABLE_BYTES else None


def logical_sizes(duck: DuckDB, scan: str, *, nested: bool) -> tuple[int, list[FieldSize]]:
    """The rows of a FROM item, and the bytes of each column or, if `nested`, each leaf."""
    fields: list[tuple[tuple[str, ...], str, list[str | None]]] = []
    for column in duck.describe(f"FROM {scan}"):
        value, kind = f"source.{duck.dialect.identifier(column.name)}", column.type
        leaves = list(_leaves(duck, f"{scan} AS source", value, value, kind))
        if nested or not leaves[0][0]:
            fields += [((column.name, *names), name, [size]) for names, name, size in leaves]
        else:
            fields.append(
                ((column.name,), "STRUCT" if kind.fields else "ARRAY", [leaf[2] for leaf in leaves])
            )
    totals = [
        "NULL" if None in sizes else f"list_sum([{', '.join(f'COALESCE(sum({size}), 0)' for size in sizes)}])"
        for _, _, sizes in fields
    ]
    rows, *found = duck.native_rows(f"SELECT count(*), {', '.join(totals)} FROM {scan} AS source").tuples[0]
    return rows, [FieldSize(names, name, size) for (names, name, _), size in zip(fields, found, strict=True)]
