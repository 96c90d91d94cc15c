"""How the SQL of dbt's warehouses differs, as far as Martlet needs it."""

from dataclasses import dataclass, replace

from martlet.core.errors import WarehouseError
from martlet.warehouse.bigquery.dialect import TABLE_LASTS

# A listing gives schema, table, column, position, type, length, precision, scale and 1 if protected.
_SIZES = "character_maximum_length AS c5, numeric_precision AS c6, numeric_scale AS c7, 0 AS c8"
_NO_SIZES = "0 AS c5, 0 AS c6, 0 AS c7, 0 AS c8"
# Naming a column that is in preview would fail in a region that lacks it, so the row is searched.
BIGQUERY_PROTECTED = (
    "REGEXP_CONTAINS(TO_JSON_STRING(listed), "
    r"""r'"(policy_tags|data_policies|data_governance_tags)":\[[^\]]')"""
)


def _listing(
    source: str, kind: str = "data_type", sizes: str = _SIZES, where: str = "", schema: str = "table_schema"
) -> str:
    names = f"{schema} AS c0, table_name AS c1, column_name AS c2, ordinal_position AS c3"
    return (
        f"SELECT {names}, {kind} AS c4, {sizes} FROM {source} "
        f"WHERE LOWER({schema}) = {{schema}} AND LOWER(table_name) IN ({{tables}}){where}"
    )


@dataclass(frozen=True)
class Flavour:
    # Without a listing, each table is asked to DESCRIBE itself.
    listing: str | None
    quotes: str = '""'
    backslashes: bool = False
    upper_case: bool = False
    double: str = "CAST({} AS DOUBLE PRECISION)"
    count: str = "COUNT"
    stdev: str = "STDDEV_SAMP"
    # Text as it must be compared for `a` and `A` to be two values.
    exact_text: str = "{}"
    # Types that cannot be compared or summed, although their family can.
    opaque: str = r"(?!)"
    first_rows: str = "LIMIT {}"
    national: str = ""
    # For a table outside the connection's database, where `listing` does not reach.
    listing_elsewhere: str | None = None
    # For history in the target: the types of text and of a time, and the longest text in one literal.
    text: str = "VARCHAR({})"
    bigint: str = "BIGINT"
    timestamp: str = "TIMESTAMP"
    time_literal: str = "TIMESTAMP '{}'"
    longest_text: int = 60_000
    from_nothing: str = ""
    cluster_by: str = ""
    table_options: str = ""
    create_schema: str | None = "CREATE SCHEMA IF NOT EXISTS {schema}"

    def quote(self, name: str) -> str:
        opening, closing = self.quotes[0], self.quotes[1]
        if self is FLAVOURS["bigquery"]:
            return opening + name.replace("\\", "\\\\").replace("`", "\\`") + closing
        return opening + name.replace(closing, closing * 2) + closing

    def name(self, name: str) -> str:
        """A name that dbt would leave unquoted, quoted."""
        return self.quote(name.upper() if self.upper_case else name)

    def string(self, text: str) -> str:
        if self.backslashes:
            return "'" + text.replace("\\", "\\\\").replace("'", "\\'").replace("\n", "\\n") + "'"
        return self.national + "'" + text.replace("'", "''") + "'"


_SPARK = Flavour(None, "``", backslashes=True, double="CAST({} AS DOUBLE)", text="STRING")
_MYSQL = Flavour(
    _listing("information_schema.columns", "column_type", _NO_SIZES),
    "``",
    backslashes=True,
    double="({} + 0e0)",
    exact_text="CAST({} AS BINARY)",
    timestamp="DATETIME(6)",
    longest_text=12_000,
)
FLAVOURS = {
    "bigquery": replace(
        _SPARK,
        listing=_listing(
            "{dataset}.INFORMATION_SCHEMA.COLUMNS AS listed",
            sizes=f"0 AS c5, 0 AS c6, 0 AS c7, IF({BIGQUERY_PROTECTED}, 1, 0) AS c8",
            where=" AND is_hidden = 'NO'",
        ),
        double="CAST({} AS FLOAT64)",
        bigint="INT64",
        cluster_by=" CLUSTER BY {}",
        table_options=f" OPTIONS ({TABLE_LASTS})",
    ),
    "databricks": _SPARK,
    "spark": _SPARK,
    "snowflake": Flavour(
        _listing("{database}.information_schema.columns"), backslashes=True, upper_case=True
    ),
    "redshift": Flavour(
        _listing("svv_columns"),
        backslashes=True,
        listing_elsewhere=_listing(
            "svv_all_columns", where=" AND LOWER(database_name) = {catalog}", schema="schema_name"
        ),
    ),
    # information_schema has neither materialized views nor the element types of arrays.
    "postgres": Flavour(
        "SELECT CAST(n.nspname AS TEXT) AS c0, CAST(c.relname AS TEXT) AS c1, CAST(a.attname AS TEXT) AS c2, "
        f"a.attnum AS c3, format_type(a.atttypid, a.atttypmod) AS c4, {_NO_SIZES} FROM pg_attribute a "
        "JOIN pg_class c ON c.oid = a.attrelid JOIN pg_namespace n ON n.oid = c.relnamespace "
        "WHERE a.attnum > 0 AND NOT a.attisdropped AND LOWER(n.nspname) = {schema} "
        "AND LOWER(c.relname) IN ({tables})",
        opaque="money",
    ),
    "duckdb": Flavour(
        _listing(
            "system.information_schema.columns",
            sizes=_NO_SIZES,
            where=" AND LOWER(table_catalog) = {catalog}",
        )
    ),
    "oracle": Flavour(
        "SELECT owner AS c0, table_name AS c1, column_name AS c2, column_id AS c3, data_type AS c4, "
        "char_length AS c5, data_precision AS c6, data_scale AS c7, 0 AS c8 FROM all_tab_columns "
        "WHERE LOWER(owner) = {schema} AND LOWER(table_name) IN ({tables})",
        upper_case=True,
        double="CAST({} AS BINARY_DOUBLE)",
        opaque="n?clob|long",
        first_rows="FETCH FIRST {} ROWS ONLY",
        text="VARCHAR2({})",
        bigint="NUMBER(19)",
        longest_text=4000,
        from_nothing=" FROM dual",
        create_schema=None,
    ),
    "mysql": _MYSQL,
    "mariadb": _MYSQL,
    "sqlserver": Flavour(
        _listing("{database}.INFORMATION_SCHEMA.COLUMNS"),
        "[]",
        double="CAST({} AS FLOAT)",
        count="COUNT_BIG",
        stdev="STDEV",
        exact_text="{} COLLATE Latin1_General_BIN2",
        opaque="n?text|timestamp",
        first_rows="OFFSET 0 ROWS FETCH NEXT {} ROWS ONLY",
        national="N",
        text="NVARCHAR({})",
        timestamp="DATETIME2",
        time_literal="CAST('{}' AS DATETIME2)",
        longest_text=4000,
        create_schema="IF SCHEMA_ID({name}) IS NULL EXEC({statement})",
    ),
}


def flavour_of(adapter_type: str) -> Flavour:
    if adapter_type not in FLAVOURS:
        raise WarehouseError(
            f'Martlet has no SQL for dbt\'s "{adapter_type}" adapter, '
            f"only for {', '.join(sorted(FLAVOURS))}. Record `dbt docs generate` to get column types."
        )
    return FLAVOURS[adapter_type]
