"""The GA4 package, with real dbt on DuckDB. The tests are steps of one story."""

import re

import pytest

from martlet import Project
from martlet.warehouse.duck.dialect import DuckDialect
from tests.dbt_packages.rig import Shop
from tests.ga4.export import CUSTOM, SCHEMA_2020, SCHEMA_2026, assorted, event, purchase, write

DATASETS = ("dbt_base", "dbt_intm", "dbt_marts")


def export(shop, suffix, rows, schema=SCHEMA_2026, dataset="analytics_7"):
    """As a table for dbt, and as a file for Martlet's own build."""
    file = write(shop.folder / f"in/{dataset}/events_{suffix}.json", rows)
    columns = {name: DuckDialect().type(kind) for name, kind in schema.fields}
    shop.sql(
        f"CREATE SCHEMA IF NOT EXISTS {dataset}",
        f"""CREATE OR REPLACE TABLE {dataset}.events_{suffix} AS
        FROM read_json('{file}', columns = {columns})""",
    )


def assert_as_martlet_builds(shop):
    project = Project(shop.folder)
    project.ga4.build(shop.folder / "in")
    shop.assert_same_rows(project, project.ga4.mart, DATASETS)


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    sources = ["bigquery://p/analytics_7", "bigquery://q/analytics_8", "bigquery://r/old_analytics_7"]
    settings = CUSTOM | {"sources": sources, "models": "own"}
    files = {
        "martlet.yml": {"ga4": settings},
        "own/by_country.sql": "SELECT country, '{{ x }}' AS t, COUNT(*) AS n FROM sessions GROUP BY country",
        "own/by_hour.sql": """SELECT FORMAT_TIMESTAMP('%H', event_timestamp, '+05:30') AS hour, COUNT(*) AS n
            FROM events WHERE client_id = 'old' GROUP BY hour""",
        "models/users.sql": "{{ config(schema='mine') }} select count(*) as n from {{ ref('ga4', 'users') }}",
    }
    shop = Shop(tmp_path_factory.mktemp("ga4"), files, vars={"ua_ga4_stitch_date": "2026-02-01"})
    shop.sync("ga4")
    for day in ("20260301", "20260302"):
        export(shop, day, [row for row in assorted() if row["event_date"] == day])
    export(shop, "20260220", [event("02-20 10:00", client="old", page="/")], SCHEMA_2020)
    export(shop, "intraday_20260302", [event("03-02 09:00", client="left over")])
    export(shop, "intraday_20260304", [event("03-04 09:00", client="streamed")])
    other = event("03-02 09:00", client="other", stream_id="12")
    export(shop, "intraday_20260302", [other], dataset="analytics_8")
    # The export has moved, and left intraday tables behind.
    export(shop, "intraday_20260301", [event("03-01 09:00", client="left behind")], dataset="old_analytics_7")
    export(shop, "intraday_20260304", [event("03-04 08:00", client="streamed")], dataset="old_analytics_7")
    shop.dbt("run")
    return shop


def test_a_first_build_in_the_three_datasets(shop):
    assert_as_martlet_builds(shop)
    places = shop.sql("SELECT table_schema || '.' || table_name FROM information_schema.tables")
    wanted = {"dbt_base.loaded_events", "dbt_intm.session_days", "dbt_marts.sessions", "shop_mine.users"}
    assert wanted <= {place for [place] in places}
    assert shop.sql("FROM dbt_marts.by_hour") == [("15", 1)]
    assert shop.sql("SELECT DISTINCT client_id FROM dbt_marts.events ORDER BY 1") == [
        ("c1",),
        ("old",),
        ("other",),
        ("streamed",),
    ]


@pytest.mark.slow
def test_better_revised_and_expired_tables(shop):
    export(shop, "20260304", [row for row in assorted() if row["event_date"] == "20260304"])
    export(shop, "20260220", [purchase("02-20 10:00", "T1", 3.0)], SCHEMA_2020)
    export(shop, "intraday_20260302", [event("03-02 09:30", client="still left over")])
    shop.sql("DROP TABLE analytics_7.events_20260302")
    said = shop.dbt("build", "-s", "tag:ga4")
    assert_as_martlet_builds(shop)
    assert "PASS ga4_errors" in said and re.search(r"WARN \d+ ga4_warnings", said)


def test_dbt_docs_has_the_marts(shop):
    shop.dbt("docs", "generate")
    assert "session_id" in shop.artifact("catalog")["nodes"]["model.ga4.sessions"]["columns"]


@pytest.mark.slow
def test_history_outlives_a_full_refresh(shop):
    shop.dbt("run", "--full-refresh")
    assert_as_martlet_builds(shop)


@pytest.mark.slow
def test_a_row_that_is_no_event_stops_the_load_and_changes_nothing(shop):
    export(shop, "20260304", [event("03-04 10:00", name=None)])
    held = shop.sql("SELECT count(*) FROM dbt_base.loaded_events")
    assert "events_20260304 has no event_name" in shop.dbt("run", "-s", "tag:ga4", code=1)
    assert shop.sql("SELECT count(*) FROM dbt_base.loaded_events") == held


@pytest.mark.slow
def test_the_environment_is_appended_and_a_changed_variable_stops_dbt(shop):
    said = shop.dbt("run", "--vars", "ua_ga4_stitch_date: 2026-03-01", code=1, DBT_EXEC_PROFILE="ci")
    assert "ua_ga4_stitch_date has changed since the last sync: run martlet dbt sync" in said
    models = [
        node for node in shop.artifact("manifest")["nodes"].values() if node["resource_type"] == "model"
    ]
    assert {node["schema"] for node in models} == {"shop_mine", *(f"{name}_ci" for name in DATASETS)}
