"""Definitions written for BigQuery give on DuckDB what they give in ZetaSQL."""

from datetime import UTC, date, datetime

import duckdb
import msgspec
import pytest

from martlet import InputError, Project
from martlet.metrics.catalog import Catalog
from martlet.metrics.compiler import compile_request
from martlet.metrics.request import calculate
from martlet.metrics.settings import MetricsSettings
from tests.metrics.engines import assert_same_rows, engine, source
from tests.metrics.shop import base, derived, write_shop

COLUMNS = {"ordered_on": "date", "paid_at": "timestamp", "country": "text", "amount": "double precision"}
ORDERS = [
    (date(2024, 1, 7), datetime(2024, 1, 31, 23, 30, tzinfo=UTC), "F_R", 2.5),
    (date(2024, 1, 8), datetime(2024, 2, 1, 3, tzinfo=UTC), "FAR", 0.5),
    (date(2024, 2, 4), datetime(2024, 2, 4, 20, tzinfo=UTC), None, 1234.5678),
    (date(2024, 3, 3), datetime(2024, 3, 10, 7, tzinfo=UTC), "JP", None),
]
SETTINGS = {
    "sql_dialect": "bigquery",
    "aggregations": {
        "rounded": {"sql": "CAST(SUM(:value) / 2 AS INT64)", "allowed_on": ["sum"]},
        "large": {"sql": "COUNTIF(CAST(:value AS INT64) > 2)", "allowed_on": ["sum"]},
    },
    "calculations": {
        "half_before": {"sql": "CAST(LAG(:value, :n) OVER () / 6 AS INT64)", "parameters": ["n"]},
    },
}


def compiled(dialect, metrics, request):
    settings = msgspec.convert(SETTINGS, MetricsSettings)
    return compile_request(request, Catalog.from_yaml({"metrics": metrics}), dialect, source, settings).sql


@pytest.mark.parametrize(
    ("metrics", "options"),
    [
        ([base(expression="CAST(amount AS INT64)")], {}),
        ([base(expression="CAST(amount AS NUMERIC)")], {}),
        ([base(expression="EXTRACT(WEEK FROM ordered_on)")], {}),
        ([base(expression="EXTRACT(HOUR FROM paid_at AT TIME ZONE 'Asia/Kolkata')")], {}),
        ([base(expression="TIMESTAMP_DIFF(paid_at, TIMESTAMP '2024-01-01 12:00:00', DAY)")], {}),
        ([base(expression="DATETIME_DIFF(DATETIME(paid_at), '2024-01-01 12:00:00', DAY)")], {}),
        ([base(expression="TIMESTAMP_DIFF(DATETIME(paid_at), DATETIME '2024-01-01 12:00:00', DAY)")], {}),
        ([base(method="max", expression="LENGTH(SUBSTR(country, 0, 2))")], {}),
        ([base(timestamp="DATETIME(paid_at, 'America/New_York')")], {}),
        ([base(timestamp="TIMESTAMP_TRUNC(paid_at, DAY, 'Asia/Tokyo')")], {"start_date": "2024-01-31"}),
        ([base(filters=[{"field": "country", "operator": "like", "value": r"r'F\_%'"}])], {}),
        ([base("part"), derived("revenue", "CAST([part] / 6 AS INT64) + SAFE_DIVIDE(1, [part])")], {}),
        ([base()], {"where": "CAST(revenue / 6 AS INT64) = 1"}),
        ([base(method="rounded", expression="amount + 1")], {}),
        ([base(method="large")], {}),
        ([base()], {"secondary_calculations": ["half_before(1)", "rolling('large', 2)"]}),
        ([base(expression="amount + 1")], {"secondary_calculations": ["period_to_date('rounded', 'year')"]}),
    ],
)
def test_definitions_agree(request, metrics, options):
    def rows(dialect):
        with engine(dialect, {"orders": (COLUMNS, ORDERS)}, request) as execute:
            return execute(compiled(dialect, metrics, calculate("revenue", "month", **options)))[1]

    expected = rows("bigquery")
    assert expected
    assert_same_rows(rows("duckdb"), expected)


@pytest.mark.parametrize("kind", ["TIMESTAMP", "TIMESTAMPTZ", "TIMESTAMP_NS", "TIMESTAMP_MS"])
def test_a_files_times_are_instants_whatever_their_type(tmp_path, kind):
    hours = base("hours", expression="EXTRACT(HOUR FROM ordered_on AT TIME ZONE 'Asia/Tokyo')")
    days = base("days", expression="TIMESTAMP_DIFF(ordered_on, '2024-01-30 23:00:00', DAY)")
    write_shop(tmp_path, hours, days, sql_dialect="bigquery", tables={"orders": "orders.parquet"})
    rows = f"SELECT {kind} '2024-02-01 20:00:00' AS ordered_on"
    duckdb.connect().execute(f"SET TimeZone = 'UTC'; COPY ({rows}) TO '{tmp_path}/orders.parquet'")
    assert Project(tmp_path).metrics.query(["hours", "days"]).to_pylist() == [{"hours": 5, "days": 1}]


def test_a_function_that_is_not_known_to_agree_is_refused():
    with pytest.raises(InputError, match=r'metric "revenue".*SOUNDEX is not supported'):
        compiled("duckdb", [base(method="max", expression="SOUNDEX(country)")], calculate("revenue"))
