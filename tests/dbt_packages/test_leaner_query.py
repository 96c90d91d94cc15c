"""LeanerQuery's README, followed with real dbt on DuckDB. The tests are steps of one story."""

import itertools

import pytest

from martlet import Project
from tests.cost import logs
from tests.cost.logs import Job
from tests.dbt_packages.rig import Shop

ODD = "It's \\ {{ 1 / 0 }} {% raw %} {# é"
VARS = {
    "leaner_query_database": "my_gcp_project",
    "leaner_query_importance_query_score_3": ["My BI Tool"],
    "leaner_query_importance_query_score_4": ["My reverse ETL tool"],
    "leaner_query_prod_dataset_names": ["marts", "reports"],
    "leaner_query_stage_dataset_names": ["staging_models"],
    "leaner_query_custom_clients": [
        {"user_agent": "agent_string", "principal_email": "username", "client_name": "Custom Client 1"}
    ],
    "leaner_query_custom_egress_emails": ["egress_sa@your-project.iam.gserviceaccount.com"],
    "leaner_query_dev_limit_days": 3,
}
SCHEMA = "shop_leaner_query_output"
SINK = "bigquery_audit_logs.cloudaudit_googleapis_com_data_access"
NUMBERS = itertools.count()


def log(shop, *records):
    """Add to the sink, and to the files of Martlet's own build."""
    file = logs.write_lines(shop.folder / f"logs/{next(NUMBERS)}.json", map(logs.sink, records))
    columns = "{timestamp: 'TIMESTAMPTZ', resource: 'STRUCT(type TEXT, labels STRUCT(location TEXT))', "
    columns += """split: 'STRUCT(uid TEXT, index INT)', protopayload_auditlog: 'STRUCT(metadataJson TEXT,
        methodName TEXT, resourceName TEXT, authenticationInfo STRUCT(principalEmail TEXT),
        requestMetadata STRUCT(callerIp TEXT, callerSuppliedUserAgent TEXT))'}"""
    rows = f"FROM read_json('{file}', columns = {columns})"
    shop.sql(
        "CREATE SCHEMA IF NOT EXISTS bigquery_audit_logs",
        f"CREATE TABLE IF NOT EXISTS {SINK} AS {rows} LIMIT 0",
        f"INSERT INTO {SINK} {rows}",
    )


def assert_as_martlet_builds(shop, schema=SCHEMA, **options):
    project = Project(shop.folder, warehouse=shop.folder / f"own{next(NUMBERS)}.duckdb", **options)
    project.cost.build(shop.folder / "logs")
    shop.assert_same_rows(project, project.cost.mart, [schema])


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    shop = Shop(
        tmp_path_factory.mktemp("leaner"),
        {"logs/.keep": "", "models/jobs.sql": "select count(*) as n from {{ ref('dim_job') }}"},
        vars=VARS,
        models={"leaner_query": {"+schema": "leaner_query_output", "+persist_docs": {"relation": True}}},
    )
    assert Project(shop.folder).dbt.sync().packages == ["leaner_query"]
    shop.dbt("deps")
    v2 = [r for r in logs.assorted() if "metadata" in r.get("protoPayload", {})]
    log(shop, *v2, Job("custom", 1, agent="agent_string", email="username@example.com"))
    shop.dbt("build", "-s", "tag:leaner_query", anew=True, TZ="Asia/Tokyo")
    return shop


def test_a_first_build(shop):
    assert_as_martlet_builds(shop)
    sql = f"SELECT total_estimated_cost_usd FROM {SCHEMA}.rpt_bigquery_usage_cost_daily"
    assert shop.sql(sql + " WHERE client_type = 'Custom Client 1'") == [(6.25,)]
    manifest = shop.artifact("manifest")
    fact = manifest["nodes"]["model.leaner_query.fct_executed_statements"]
    assert fact["description"] and all(column["description"] for column in fact["columns"].values())
    assert (fact["description"],) in shop.sql("SELECT comment FROM duckdb_tables()")
    assert "model.leaner_query.jobs" in fact["depends_on"]["nodes"]
    assert manifest["child_map"]["source.leaner_query.bigquery_audit_log.data_access"]
    assert sum(result["status"] == "pass" for result in shop.artifact("run_results")["results"]) == 10


@pytest.mark.slow
def test_an_outage_and_a_run_of_only_some_models_leave_no_hole(shop):
    days_long = Job("long", 2, "2026-04-12T10:00:00", 5 * 86400, tables=("p.a.b", "p.a.c"))
    log(
        shop,
        *logs.split_in_two(days_long),
        Job("after", 2, "2026-04-20T23:59:55", tables=("p.marts.orders",)),
    )
    shop.dbt("run", "-s", "+leaner_query.jobs.jobs")
    log(shop, Job("later", 3, "2026-04-22T10:00:00"), Job("late", 1, "2026-04-01T10:00:00"))
    shop.dbt("run")
    assert_as_martlet_builds(shop)
    cost = f"SELECT job_date::TEXT, estimated_cost_usd FROM {SCHEMA}.jobs WHERE job_id = 'p:long'"
    assert shop.sql(cost) == [("2026-04-12", 12.5)]
    ledger = f"SELECT min(first_day)::TEXT FROM {SCHEMA}.leaner_query_ledger"
    assert shop.sql(ledger + " WHERE model_name = 'jobs' AND version > 1")[0][0] > "2026-03-01"


@pytest.mark.slow
def test_a_changed_variable_stops_dbt_and_after_a_sync_reaches_the_past(shop):
    shop.configure(vars=VARS | {"leaner_query_bq_on_demand_pricing": 5})
    said = shop.dbt("run", "-s", "tag:leaner_query", code=1)
    assert "leaner_query_bq_on_demand_pricing has changed since the last sync: run martlet dbt sync" in said
    shop.write({"martlet.yml": {"cost": {"custom_clients": [{"client_name": ODD, "user_agent": "agent_"}]}}})
    assert shop.sync().stale
    shop.dbt("run", "-s", "tag:leaner_query")
    assert_as_martlet_builds(shop)
    assert shop.sql(
        f"SELECT client_type, estimated_cost_usd FROM {SCHEMA}.jobs WHERE job_id = 'p:custom'"
    ) == [(ODD, 5)]


@pytest.mark.slow
def test_a_variable_may_move_to_the_vars_file_and_dotenv(shop):
    declared = shop.config["vars"]
    price = {"leaner_query_bq_on_demand_pricing": "{{ env_var('PRICE', '1') }}"}
    shop.write({"vars.yml": {"vars": declared | price}, ".env": "PRICE=7"})
    shop.configure(vars={})
    shop.sync()
    shop.dbt("run", "-s", "tag:leaner_query", anew=True)
    assert shop.sql(f"SELECT estimated_cost_usd FROM {SCHEMA}.jobs WHERE job_id = 'p:custom'") == [(7,)]
    (shop.folder / "vars.yml").unlink()
    (shop.folder / ".env").unlink()
    shop.configure(vars=declared)
    shop.sync()
    shop.dbt("run", "-s", "tag:leaner_query")


@pytest.mark.slow
def test_a_deferred_run_leaves_the_other_environment_alone(shop):
    shop.write({"state/manifest.json": shop.artifact("manifest")})
    ledger = shop.sql(f"SELECT count(*) FROM {SCHEMA}.leaner_query_ledger")
    shop.dbt("run", "-s", "fct_executed_statements", "-t", "dev", "--defer", "--state", "state")
    assert shop.sql(f"SELECT count(*) FROM {SCHEMA}.leaner_query_ledger") == ledger
    facts = "SELECT * FROM {}_leaner_query_output.fct_executed_statements ORDER BY job_key"
    assert shop.sql(facts.format("mine")) == shop.sql(facts.format("shop"))


@pytest.mark.slow
def test_a_dev_target_keeps_its_last_days_and_reports_can_be_off(shop):
    shop.configure(vars=VARS | {"leaner_query_enable_reports": False})
    shop.sync()
    shop.dbt("run", "-s", "tag:leaner_query", "-t", "dev")
    schema = "mine_leaner_query_output"
    assert shop.sql(f"SELECT job_id FROM {schema}.dim_jobs ORDER BY 1") == [("p:after",), ("p:later",)]
    tables = shop.sql(f"SELECT table_name FROM information_schema.tables WHERE table_schema = '{schema}'")
    assert not [name for [name] in tables if name.startswith("rpt_")]


@pytest.mark.slow
def test_history_outlives_the_sink_and_a_full_refresh(shop):
    shop.sql(f"DELETE FROM {SINK} WHERE timestamp < '2026-04-10'")
    held = shop.sql(f"SELECT count(*) FROM {SCHEMA}.log_records")
    shop.dbt("run", "-s", "tag:leaner_query", "--full-refresh")
    assert shop.sql(f"SELECT count(*) FROM {SCHEMA}.log_records") == held
    assert_as_martlet_builds(shop)


@pytest.mark.slow
def test_a_project_wide_materialization_cannot_drop_history(shop):
    own = shop.config["models"]["leaner_query"]
    shop.configure(models={"+materialized": "table", "leaner_query": own})
    assert "{+materialized: leaner_query_model}" in shop.dbt("run", "-s", "log_records", code=1)
    hook = "CREATE OR REPLACE TABLE hooked AS SELECT 7 AS n"
    own |= {"+materialized": "leaner_query_model", "+post-hook": hook}
    own["+persist_docs"] = {"relation": True, "columns": True}
    shop.configure(models={"+materialized": "table", "leaner_query": own})
    shop.sql(f"DROP TABLE {SCHEMA}.leaner_query_ledger")
    shop.dbt("run", "-s", "tag:leaner_query", "--threads", "1")
    assert shop.sql("SELECT n FROM hooked") == [(7,)]
    assert_as_martlet_builds(shop)


@pytest.mark.slow
def test_descriptions_reach_a_table_that_is_never_made_anew(shop):
    comment = f"""SELECT comment FROM duckdb_columns()
        WHERE schema_name = '{SCHEMA}' AND table_name = 'log_records' AND column_name = 'split_index'"""
    assert shop.sql(comment) == [("Place of this part in its entry.",)]
