"""Builds through Google's client, on a stub whose SQL is run by ZetaSQL."""

import re

import pytest

from martlet import InputError, Project
from martlet.core.types import STRING, Column
from martlet.ga4.shape import EXPORT, LAYOUT
from martlet.warehouse.shapes import json_type
from tests.ga4.export import CUSTOM, SCHEMA_2020, SCHEMA_2026, Site, assorted, event
from tests.rig import zeta
from tests.rig.agreement import comparable, mart_rows

ADDRESS = "bigquery://p/analytics_1"


def add(stub, table, rows, schema=SCHEMA_2026):
    stub.add_table(f"p.analytics_1.{table}", schema, rows)


def reads(stub):
    """The export's tables that billed queries named since the last call."""
    found = sorted(re.findall(r"`p\.analytics_1\.(\w+)`", "\n".join(stub.billed_sql)))
    stub.queries.clear()
    return found


@pytest.mark.slow
def test_the_marts_in_bigquery_equal_those_from_files(bigquery, tmp_path):
    local = Site(tmp_path, **CUSTOM)
    remote = Project(tmp_path, warehouse="bigquery://p", settings={"ga4": CUSTOM})
    days = {
        day: [row for row in assorted() if row["event_date"] == day]
        for day in ("20260301", "20260302", "20260304")
    }
    for day, rows in days.items():
        local.put(f"analytics_1/events_{day}.json", rows)
    add(bigquery, "events_20260301", days["20260301"])
    add(bigquery, "events_intraday_20260302", [event("03-02 09:00", "stale")])
    remote.ga4.build(ADDRESS)
    assert reads(bigquery) == ["events_20260301", "events_intraday_20260302"]
    add(bigquery, "events_20260302", days["20260302"])
    remote.ga4.build([ADDRESS, local.inbox / "analytics_1/events_20260304.json"])
    assert reads(bigquery) == ["events_20260302"]
    for name, rows in mart_rows(local.build().project.workspace, local.project.ga4.mart).items():
        if name not in ("repeated_events", "kept_events"):
            assert (
                comparable(tuple(row.values()) for row in bigquery.rows(f"p.martlet_ga4.{name}")) == rows
            ), name


def test_a_bad_file_keeps_earlier_files_out_of_bigquery(bigquery, site):
    site.put("events_20260301.json.gz", [event()])
    site.put("events_20260302.json", [event() | {"event_date": None}])
    with pytest.raises(InputError, match=r"events_20260302\.json: a row has no event_date"):
        Project(site.folder, warehouse="bigquery://p").ga4.build(site.inbox)
    assert not bigquery.rows("p.martlet_ga4.loaded_events")


def test_a_local_warehouse_reads_each_changed_table_once(bigquery, site):
    add(bigquery, "events_20260201", [event("02-01 10:00", "early")])
    add(bigquery, "events_20260301", [event("03-01 10:00", "old", stream_id=11)], SCHEMA_2020)
    add(bigquery, "events_intraday_20260301", [event("03-01 10:00", "stale")])
    add(bigquery, "events_fresh_20260302", [event("03-02 10:00", "fresh")])
    add(bigquery, "events_intraday_20260302", [event("03-02 10:00", "stale")])
    for other in ("events_backup", "events_99999999", "pseudonymous_users_20260301"):
        add(bigquery, other, [{"x": 1}], "STRUCT<x INT64>")
    ga4 = site.set(start_date="2026-03-01").project.ga4
    assert ga4.build(ADDRESS, dry_run=True).steps[0]["estimated_bytes"] > 0
    assert reads(bigquery) == []
    ga4.build(ADDRESS)
    assert reads(bigquery) == ["events_20260301", "events_fresh_20260302"]
    bigquery.append("p.analytics_1.events_20260301", [event("03-01 11:00", "late", stream_id=11)])
    ga4.build(ADDRESS)
    assert reads(bigquery) == ["events_20260301"]
    assert site.select("event_name, property_id", "events") == [("fresh", "1"), ("late", "1"), ("old", "1")]


@pytest.mark.parametrize(
    ("address", "message"),
    [
        ("bigquery://p", "dataset too"),
        ("bigquery://p/analytics_2", "no such dataset"),
        (ADDRESS, "no table of GA4 events"),
        (f"{ADDRESS}/orders", "holds no GA4 events"),
    ],
)
def test_a_wrong_address_is_explained(bigquery, project, address, message):
    add(bigquery, "orders", [{"x": 1}], "STRUCT<x INT64>")
    with pytest.raises(InputError, match=message):
        project.ga4.build(address)


def test_the_script_reads_the_best_table_of_each_day(project):
    script = project.ga4.build(ADDRESS, print_sql=True).script
    zeta.parse_script(script)
    load = re.search(r"(-- One row per export row.*?FROM as_text)", script, re.DOTALL)[1]
    columns = [Column(*field) for field in json_type(EXPORT, LAYOUT).fields] + [
        Column("_TABLE_SUFFIX", STRING)
    ]
    suffixes = [
        "20260301",
        "fresh_20260301",
        "fresh_20260302",
        "intraday_20260302",
        "intraday_20260303",
        "backup",
    ]
    rows = [
        tuple((event(name=suffix) | {"_TABLE_SUFFIX": suffix}).get(c.name) for c in columns)
        for suffix in suffixes
    ]
    _, found = zeta.query(
        f"SELECT event_name, export_kind FROM ({load})", {"p.analytics_1.events_*": (columns, rows)}
    )
    assert sorted(found) == [
        ("20260301", "daily"),
        ("fresh_20260302", "fresh"),
        ("intraday_20260303", "intraday"),
    ]
