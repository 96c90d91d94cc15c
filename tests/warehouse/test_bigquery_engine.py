import json
import time
from dataclasses import replace
from datetime import date, timedelta

import pytest

from martlet import InputError, Project, SettingsError, WarehouseError
from martlet.core.rows import Rows
from martlet.core.types import Column, parse_type
from martlet.cost.remote import ASSUMED_SINK, SINK_TABLE
from martlet.runner.build import building
from martlet.runner.mart import Mart
from martlet.runner.model import Model
from martlet.runner.result import BuildOptions
from martlet.warehouse.base import select_all
from martlet.warehouse.bigquery import lock
from martlet.warehouse.query import TableName

DAY = (Column("day", parse_type("DATE"), "A day."),)
MART = Mart(
    "m",
    {
        "seen": Model("seen", "", "history", columns=DAY, partition_by="day"),
        "copy": Model(
            "copy",
            "SELECT day FROM seen WHERE day BETWEEN @start_date AND @end_date",
            "window",
            "",
            DAY,
            "day",
        ),
    },
)


def workspace(folder, **settings):
    return Project(folder, warehouse="bigquery://p", settings={"bigquery": settings}).workspace


def test_more_than_4000_partitions_go_in_several_jobs(bigquery, tmp_path):
    days = [(date(2010, 1, 1) + timedelta(n),) for n in range(4100)]
    with (
        building(workspace(tmp_path), MART, BuildOptions()) as build,
        build.warehouse.staged_rows(DAY, Rows(("day",), days)) as query,
    ):
        build.add("seen", query, build.warehouse)
        build.finish()
    assert sorted(bigquery.tables["p.m.copy"].rows) == days


def load_once(folder, mart=MART):
    with building(workspace(folder), mart, BuildOptions()) as build:
        if not build.recall("log"):
            with build.warehouse.staged_rows(DAY, [{"day": date(2026, 1, 1)}]) as query:
                build.add("seen", query, build.warehouse)
            build.remember("log", "read")
        build.finish()


def test_dropped_history_is_read_again_though_a_build_failed_in_between(bigquery, tmp_path):
    load_once(tmp_path)
    del bigquery.tables["p.m.seen"]
    with pytest.raises(InputError), building(workspace(tmp_path), MART, BuildOptions()):
        raise InputError("A source is misspelt.")
    load_once(tmp_path)
    assert bigquery.tables["p.m.seen"].rows == [(date(2026, 1, 1),)]


def test_a_model_that_is_switched_off_after_it_failed_leaves_no_stale_table(bigquery, tmp_path):
    load_once(tmp_path)
    broken = replace(MART.models["copy"], sql="SELECT nothing AS day FROM seen")
    with pytest.raises(WarehouseError, match="copy failed"):
        load_once(tmp_path, Mart("m", {**MART.models, "copy": broken}))
    load_once(tmp_path, Mart("m", {"seen": MART.models["seen"]}))
    assert "p.m.copy" not in bigquery.tables


def test_no_table_inherits_the_default_expiry_of_its_dataset(bigquery, tmp_path):
    load_once(tmp_path)
    created = [sql for sql in bigquery.billed_sql if sql.startswith("CREATE")]
    # Google's reference: only an explicit value takes precedence over a default.
    assert len(created) == 3
    assert all("expiration_timestamp = TIMESTAMP '2200-" in sql for sql in created)
    assert all(("partition_expiration_days = 100000" in sql) == ("PARTITION BY" in sql) for sql in created)


def test_jobs_run_in_the_billing_project_and_the_chosen_location(bigquery, tmp_path):
    with building(
        workspace(tmp_path, billing_project="payer", location="asia-east1"), MART, BuildOptions()
    ) as build:
        build.finish()
    assert {
        (job["jobReference"]["projectId"], job["jobReference"]["location"]) for job in bigquery.jobs.values()
    } == {("payer", "asia-east1")}
    assert {query["jobTimeoutMs"] for query in bigquery.queries} == {"3600000"}


def test_a_lock_keeps_others_out_is_renewed_and_lapses_when_its_holder_dies(bigquery, tmp_path, monkeypatch):
    monkeypatch.setattr(lock, "LEASE_SECONDS", 1.5)
    impatient = workspace(tmp_path, lock_wait_seconds=0)
    with impatient.open() as first, impatient.open() as second:
        with first.writing("m"):
            time.sleep(1.7)
            with pytest.raises(WarehouseError, match="Another build holds"), second.writing("m"):
                pass
            bigquery.fail("PATCH .*martlet_lock", reason="accessDenied", times=99)
            time.sleep(1.3)
            bigquery.faults.clear()
            with pytest.raises(WarehouseError, match="lost its hold"):
                first.run(["SELECT 1"], "late")
        with workspace(tmp_path).open() as patient, patient.writing("m"):
            assert patient.native_rows("SELECT 1 AS n")[0] == {"n": 1}


def test_a_fault_that_lasts_ends_in_a_message(bigquery, tmp_path):
    bigquery.fail("POST .*/jobs", reason="rateLimitExceeded", times=10**6)
    with (
        workspace(tmp_path, retry_seconds=0.2).open() as warehouse,
        pytest.raises(WarehouseError, match="again later"),
    ):
        warehouse.native_rows("SELECT 1")


def test_a_query_past_the_length_limit_is_not_sent(bigquery, tmp_path):
    with workspace(tmp_path).open() as warehouse, pytest.raises(InputError, match="1,000,000 characters"):
        warehouse.native_rows("SELECT 1" + " " * 10**6)
    assert not bigquery.requests


def test_a_newer_store_is_refused(bigquery, tmp_path):
    bigquery.add_table("p.m.seen", "STRUCT<day DATE>", labels={"martlet_format": "2"})
    with (
        pytest.raises(WarehouseError, match="Upgrade Martlet"),
        building(workspace(tmp_path), MART, BuildOptions()),
    ):
        pass


def test_a_missing_login_gives_the_command(tmp_path, monkeypatch):
    monkeypatch.setenv("GOOGLE_APPLICATION_CREDENTIALS", str(tmp_path / "absent.json"))
    with (
        pytest.raises(WarehouseError, match="gcloud auth application-default login"),
        workspace(tmp_path).open(),
    ):
        pass


def test_a_key_file_and_impersonation_make_the_credentials(tmp_path):
    from cryptography.hazmat.primitives import serialization
    from cryptography.hazmat.primitives.asymmetric import rsa

    (tmp_path / "key.json").write_text("{}")
    with (
        pytest.raises(SettingsError, match="not a service account key"),
        workspace(tmp_path, key_file="key.json").open(),
    ):
        pass
    pem = rsa.generate_private_key(65537, 2048).private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    key = {
        "client_email": "key@p.example",
        "token_uri": "http://127.0.0.1/unused",
        "private_key": pem.decode(),
    }
    (tmp_path / "key.json").write_text(json.dumps(key))
    # Opening sends no request.
    for settings, email in (({}, "key@p.example"), ({"impersonate": "as@p.example"}, "as@p.example")):
        with workspace(tmp_path, key_file="key.json", **settings).open() as warehouse:
            assert warehouse.client.google._credentials.service_account_email == email


def test_each_schema_is_read_in_its_own_location_whichever_was_listed_last(bigquery, tmp_path):
    for number, (schema, location) in enumerate({"west": "US", "east": "EU"}.items()):
        bigquery.add_table(f"p.{schema}.t", "STRUCT<n INT64>", [{"n": number}], location=location)
    with workspace(tmp_path).open() as warehouse:
        assert all("t" in warehouse.tables(schema) for schema in ("west", "east"))
        read = [warehouse.rows(select_all(TableName(schema, "t"))).tuples for schema in ("west", "east")]
    assert read == [[(0,)], [(1,)]]
    assert [query["location"] for query in bigquery.queries] == ["US", "EU"]


def counted(bigquery, folder, **locations):
    """A project whose new datasets go to the US, with a metric on a table of two rows in each location."""
    metrics = []
    for schema, location in locations.items():
        bigquery.add_table(f"p.{schema}.t", "STRUCT<n INT64>", [{"n": 3}, {"n": 4}], location=location)
        metrics.append(
            {"name": schema, "model": f"ref('{schema}.t')", "calculation_method": "sum", "expression": "n"}
        )
    (folder / "metrics.yml").write_text(json.dumps({"metrics": metrics}))
    settings = {"bigquery": {"location": "US"}, "metrics": {"definitions": ["metrics.yml"]}}
    return Project(folder, warehouse="bigquery://p", settings=settings)


def test_a_query_runs_where_its_tables_are_wherever_new_datasets_go(bigquery, tmp_path):
    project = counted(bigquery, tmp_path, east="asia-east1")
    assert project.metrics.query("east").to_pylist() == [{"east": 7}]
    assert project.sql("SELECT SUM(n) FROM east.t").tuples == [(7,)]
    assert project.sql("SELECT 1").tuples == [(1,)]
    assert [q["location"] for q in bigquery.queries if not q.get("dryRun")] == [*["asia-east1"] * 2, "US"]


def test_a_metric_on_a_table_that_requires_a_partition_filter_is_valid(bigquery, tmp_path):
    bigquery.add_table("p.d.t", "STRUCT<day DATE, n INT64>", partition_by="day", requirePartitionFilter=True)
    metric = {"name": "n", "model": "ref('d.t')", "calculation_method": "sum", "expression": "n"}
    dated = metric | {"timestamp": "day", "time_grains": ["day", "week"]}
    (tmp_path / "metrics.yml").write_text(json.dumps({"metrics": [dated, metric | {"name": "undated"}]}))
    project = Project(
        tmp_path, warehouse="bigquery://p", settings={"metrics": {"definitions": ["metrics.yml"]}}
    )
    assert project.metrics.validate().column("status") == ["ok", "error"]


def test_a_query_of_two_locations_names_both(bigquery, tmp_path):
    project = counted(bigquery, tmp_path, east="EU", west="US")
    with pytest.raises(InputError, match=r"p\.east is in EU, but p\.west is in US, and a query cannot span"):
        project.metrics.query(["east", "west"])


def test_a_dataset_in_a_users_query_is_the_warehouses_whoever_pays(bigquery, tmp_path):
    for project in ("example.com:p", "payer"):
        bigquery.add_table(f"{project}.d.t", "STRUCT<owner STRING>", [{"owner": project}])
    settings = {"bigquery": {"billing_project": "payer"}}
    project = Project(tmp_path, warehouse="bigquery://example.com:p", settings=settings)
    assert project.sql("SELECT owner FROM d.t").tuples == [("example.com:p",)]
    assert [job["jobReference"]["projectId"] for job in bigquery.jobs.values()] == ["payer"]


@pytest.mark.parametrize("project", ["acme-1", "example.com:acme-1"])
@pytest.mark.parametrize("denied", ["Project {}", "Dataset {}:d", "Table {}:d.t"])
def test_a_refusal_names_the_project_in_which_to_ask(bigquery, tmp_path, project, denied):
    bigquery.fail("POST", reason="accessDenied", message=f"Access Denied: {denied.format(project)}: No.")
    with workspace(tmp_path).open() as warehouse, pytest.raises(WarehouseError) as refusal:
        warehouse.native_rows("SELECT 1")
    assert f"add-iam-policy-binding {project} --member" in str(refusal.value)


@pytest.mark.parametrize("cause", ["dataset", "setting", "source"])
def test_doctor_foresees_that_a_build_would_span_locations(bigquery, tmp_path, cause):
    for dataset, location in (("east", "EU"), ("west", "US")):
        bigquery.add_table(f"p.{dataset}.{SINK_TABLE}", ASSUMED_SINK, location=location)
    if cause == "dataset":
        bigquery.add_dataset("p.martlet_cost", "EU")
    settings = {
        "bigquery": {"location": "EU" if cause == "setting" else None},
        "cost": {"sources": ["bigquery://p/east"] * (cause == "source") + ["bigquery://p/west"]},
    }
    checks = Project(tmp_path, warehouse="bigquery://p", settings=settings).doctor()
    (sources,) = (row for row in checks if row["check"] == "cost sources")
    assert sources["status"] == "fault"
    assert f"p.west.{SINK_TABLE} is in US, but p.martlet_cost is in EU" in sources["detail"]
