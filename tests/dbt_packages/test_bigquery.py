"""dbt's BigQuery adapter builds the packages on a loopback stub, where ZetaSQL runs each statement."""

import re
from datetime import date, datetime

import pytest

from martlet import Project
from martlet.core.types import STRING, Type, parse_type
from martlet.cost.remote import ASSUMED_SINK
from martlet.ga4.shape import EXPORT, LAYOUT
from martlet.warehouse.shapes import json_type
from tests.cost import logs
from tests.cost.logs import Job
from tests.dbt_packages.rig import Shop
from tests.ga4.export import assorted, event, write
from tests.rig.agreement import comparable, mart_rows
from tests.rig.bigquery_sql import Refusal, names_in
from tests.rig.bigquery_stub import Stub, serving
from tests.rig.zeta import Rejected, analyze

pytestmark = pytest.mark.slow

SINK, SHARDS, EVENTS = "p.logs.sink", "p.logs.shard_*", "p.analytics_7.events_*"
PROJECT_WIDE = {
    "+require_partition_filter": True,
    "+partition_by": {"field": "created_at", "data_type": "timestamp"},
    "+cluster_by": "tenant",
    "+partition_expiration_days": 9000,
    "+enable_change_history": True,
    "+labels": {"team": "data"},
}
_CREATE = re.compile(r"create or replace (?:table|view) (\S+)(.*?)\bas (.*)$", re.DOTALL)
_INSERT = re.compile(r"INSERT INTO `(\S+)`\s*(?:\([\w, ]+\)\s*VALUES \((.*)\)|(.*))$", re.DOTALL)


class DbtStub(Stub):
    """Takes statements as dbt spells them, too."""

    def _query(self, job):
        query = job["configuration"]["query"]
        sql = re.sub(r"^/\*.*?\*/", "", query["query"], flags=re.DOTALL).strip()
        query["query"] = re.sub(r"`p`\.`(\w+)`\.`", r"`p.\1.", sql)
        try:
            super()._query(job)
        except Rejected as error:
            raise Refusal("invalidQuery", str(error)) from None

    def _statement(self, sql):
        if created := _CREATE.match(sql):
            analyze(sql, {n: (self.tables[n].columns, ()) for n in names_in(sql) if n in self.tables})
            by = re.search(r"partition by (\w+)", created[2])
            heading = f"\nPARTITION BY `{by[1]}`" if by else ""
            if "require_partition_filter=True" in created[2]:
                heading += "\nOPTIONS (require_partition_filter = TRUE)"
            return self._create(
                created[1].strip("`"),
                f"CREATE {sql.split()[3].upper()} {created[1]}{heading} AS\n{created[3]}",
            )
        if inserted := _INSERT.match(sql):
            table = self.table(inserted[1])
            analyze(sql, {n: (self.tables[n].columns, ()) for n in names_in(sql)})
            return table.write(add=self.select(inserted[3] or f"SELECT {inserted[2]}")[1])
        return super()._statement(sql)


def log(stub, shop, *jobs):
    logs.write_lines(shop.folder / f"logs/{jobs[0].id}.json", map(logs.sink, jobs))
    stub.append(SINK, [logs.sink(job) | {"timestamp": job.times[2].replace(tzinfo=None)} for job in jobs])


def export(stub, shop, suffix, rows):
    write(shop.folder / f"in/analytics_7/events_{suffix}.json", rows)
    stub.append(EVENTS, [row | {"_TABLE_SUFFIX": suffix} for row in rows])
    stub.append("p.analytics_7.__TABLES__", [{"table_id": f"events_{suffix}", "last_modified_time": 1}])


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    stub = DbtStub()
    for dataset in ("shop", "shop_leaner_query", "dbt_base", "dbt_intm", "dbt_marts"):
        stub.add_dataset(f"p.{dataset}")
    stub.add_table(SINK, ASSUMED_SINK, partition_by="timestamp")
    more = parse_type("STRUCT<split STRUCT<uid STRING, index INT64>, _TABLE_SUFFIX STRING>")
    stub.add_table(SHARDS, Type("STRUCT", fields=(*ASSUMED_SINK.fields, *more.fields)))
    stub.add_table(
        EVENTS, Type("STRUCT", fields=(*json_type(EXPORT, LAYOUT).fields, ("_TABLE_SUFFIX", STRING)))
    )
    stub.add_table(
        "p.analytics_7.__TABLES__", parse_type("STRUCT<table_id STRING, last_modified_time INT64>")
    )
    with serving(stub) as variables:
        output = {"type": "bigquery", "method": "oauth-secrets", "token": "none", "project": "p"}
        output |= {"dataset": "shop", "api_endpoint": variables["BIGQUERY_EMULATOR_HOST"], "job_retries": 0}
        files = {
            "logs/.keep": "",
            "martlet.yml": {"ga4": {"sources": ["bigquery://p/analytics_7"]}},
            "models/spend.sql": "select * from {{ metrics.calculate('cost_usd', 'month', "
            "end_date='2026-03-31') }}",
        }
        folder = tmp_path_factory.mktemp("bigquery")
        shop = Shop(folder, files, {"prod": output}, vars={"leaner_query_sources": [SINK, SHARDS]})
        # dbt's own materializations skip such a hook on BigQuery.
        hook = {"sql": "VACUUM", "transaction": False}
        own = {"+materialized": "table"} | dict.fromkeys(PROJECT_WIDE.keys() - {"+labels"})
        models = {"+pre-hook": hook, "+post-hook": hook, **PROJECT_WIDE, "shop": own}
        models |= {"leaner_query": {"+partition_expiration_days": None}, "ga4": {"+hours_to_expiration": 72}}
        shop.configure(models=models)
        shop.sync("ga4")
        log(stub, shop, Job("first", 1, "2026-03-01T10:00:00", tables=("p.marts.orders",)))
        halves = logs.split_in_two(
            Job("long", 4, "2026-02-24T10:00:00", 3 * 86400, tables=("p.a.b", "p.a.c"))
        )
        logs.write_lines(folder / "logs/long.json", halves)
        logged = {"timestamp": datetime(2026, 2, 27, 10), "_TABLE_SUFFIX": "20260227"}
        stub.append(SHARDS, [logs.sink(half) | logged for half in halves])
        export(stub, shop, "20260301", assorted()[:2])
        export(stub, shop, "intraday_20260302", [event("03-02 09:00", client="streamed")])
        shop.dbt("run")
        log(stub, shop, Job("second", 2, "2026-03-09T10:00:00", tables=("p.marts.orders",)))
        export(stub, shop, "20260302", assorted()[2:5])
        stub.first_run = list(stub.billed_sql)
        stub.queries.clear()
        shop.dbt("build")
    return stub, shop


def assert_same_rows(stub, project, mart, left_out=()):
    places = {name.rpartition(".")[2]: name for name in stub.tables}
    for name, wanted in mart_rows(project.workspace, mart).items():
        if name not in left_out:
            assert comparable(tuple(row.values()) for row in stub.rows(places[name])) == wanted, name


def test_the_cost_mart(built):
    stub, shop = built
    project = Project(shop.folder)
    project.cost.build(shop.folder / "logs")
    assert_same_rows(stub, project, project.cost.mart)
    assert stub.tables["p.shop_leaner_query.jobs"].partition_by == "job_date"


def test_the_ga4_marts(built):
    stub, shop = built
    project = Project(shop.folder)
    project.ga4.build(shop.folder / "in")
    # These two name the file or table that a row is from.
    assert_same_rows(stub, project, project.ga4.mart, ("repeated_events", "kept_events"))


def test_project_wide_settings_leave_the_layout_of_tables_alone(built):
    stub, shop = built
    guarded = {name for name, table in stub.tables.items() if table.resource.get("requirePartitionFilter")}
    assert guarded and all(stub.tables[name].partition_by == "report_date" for name in guarded)
    sessions, users = (
        _CREATE.search(next((shop.folder / "target/run/ga4").rglob(f"{name}.sql")).read_text())[2]
        for name in ("sessions", "users")
    )
    assert "partition by session_date" in sessions and "partition_expiration_days=9000" in sessions
    assert "partition" not in users and "tenant" not in users and "('team', 'data')" in users


def test_only_an_expiry_that_the_project_asks_for_applies_not_the_default_of_the_dataset(built):
    made = {found[1].strip("`"): found[2] for sql in built[0].first_run if (found := _CREATE.search(sql))}

    def expiries(name):
        [options] = (options for table, options in made.items() if re.search(rf"\.{name}\d*$", table))
        return dict(re.findall(r"(\w*expiration\w*)=(.*?),?\n", options))

    far, days = {"expiration_timestamp": "TIMESTAMP '2200-01-01 00:00:00'"}, "partition_expiration_days"
    assert expiries("log_records") == expiries("jobs") == far | {days: "100000"}
    assert expiries("leaner_query_ledger") == expiries("dim_jobs") == far
    # Old rows pass through this table.
    assert expiries("log_records__dbt_tmp")[days] == "100000"
    assert expiries("loaded_events") == {
        "expiration_timestamp": "TIMESTAMP_ADD(CURRENT_TIMESTAMP(), INTERVAL 72 hour)",
        days: "9000",
    }


def test_a_built_in_metric_reads_the_package(built):
    stub, shop = built
    assert stub.rows("p.shop.spend") == [
        {"date_month": date(2026, 3, 1), "cost_usd": 18.75},
        {"date_month": date(2026, 2, 1), "cost_usd": 25},
    ]
    assert shop.artifact("manifest")["parent_map"]["model.shop.spend"][0].startswith("model.leaner_query.")


def test_the_second_run_reads_only_what_changed(built):
    [events], [entries] = (
        [sql for sql in built[0].billed_sql if f"{name}__dbt_tmp" in sql and "create or replace" in sql]
        for name in ("loaded_events", "log_records")
    )
    assert set(re.findall(r"_TABLE_SUFFIX IN \((.*?)\)", events.replace("'", ""))) == {"20260302"}
    assert re.findall(r"raw.timestamp >= TIMESTAMP '(.*?)'", entries) == ["2026-03-09"]
