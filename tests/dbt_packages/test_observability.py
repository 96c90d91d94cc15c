"""dbt_observability's quickstart, with real dbt on DuckDB and PostgreSQL. The tests follow one story."""

import subprocess
import sys

import pytest

from martlet import Project
from tests.dbt_packages.rig import DUCKDB, Shop
from tests.rig.tiers import mostly_slow

HOOK = {"on-run-end": "{{ dbt_observability.upload_results(results) }}"}
FILES = {
    "models/orders.sql": "{{ config(materialized='table') }} "
    "select * from {{ source('sourcename', 'some_source_table') }}",
    "models/schema.yml": """
sources:
  - name: sourcename
    schema: hooked_raw
    tables:
      - name: some_source_table
        tests:
          - dbt_observability.no_anomaly:
              config:
                severity: error
models:
  - name: orders
    data_tests:
      - dbt_observability.no_anomaly:
          arguments: {rowcount_diff_threshold_pct: 0.5}
""",
}
on_duckdb = pytest.mark.parametrize("shop", ["duckdb"], indirect=True)


def fill(shop, rows):
    shop.sql(
        "CREATE SCHEMA IF NOT EXISTS hooked_raw",
        "DROP TABLE IF EXISTS hooked_raw.some_source_table",
        f"CREATE TABLE hooked_raw.some_source_table AS SELECT n FROM generate_series(1, {rows}) g(n)",
    )


def statuses(shop):
    results = shop.artifact("run_results")["results"]
    return {
        "source" if "source" in r["unique_id"] else "model": r["status"]
        for r in results
        if "no_anomaly" in r["unique_id"]
    }


def recorded(shop):
    return Project(shop.folder).sql("SELECT count(*) FROM observe.invocations").tuples[0][0]


@pytest.fixture(scope="module", params=mostly_slow(["duckdb", "postgres"], "duckdb"))
def shop(request, tmp_path_factory):
    output, server = DUCKDB | {"schema": "hooked"}, None
    if request.param == "postgres":
        server = request.getfixturevalue("postgres")
        output = {"type": "postgres", "schema": "hooked", **server}
    shop = Shop(tmp_path_factory.mktemp(request.param), FILES, {"prod": output, "dev": output}, **HOOK)
    shop.on_postgres(server)
    assert shop.sync().packages == ["dbt_observability"]
    fill(shop, 100)
    shop.said = shop.dbt("build", "--select", "+orders", "dbt_observability")
    return shop


def test_a_plain_build_records_itself(shop):
    assert "Martlet: Recorded dbt invocation" in shop.said and "no baseline" in shop.said
    assert "not installed" not in shop.said and recorded(shop) == 1
    assert shop.sql(
        "SELECT node_id, total_rowcount FROM hooked_observability.martlet_row_counts ORDER BY 1"
    ) == [
        ("model.shop.orders", 100),
        ("source.shop.sourcename.some_source_table", 100),
    ]


def test_no_anomaly_fails_on_growth_and_the_failed_run_is_recorded(shop):
    fill(shop, 106)
    shop.dbt("test", code=1)
    assert statuses(shop) == {"source": "fail", "model": "pass"}
    assert recorded(shop) == 2


@on_duckdb
def test_the_threshold_is_a_variable_and_dev_is_not_recorded(shop):
    # The mean of 100 and 106 is 103. Both tables fall by 52%.
    fill(shop, 49)
    shop.dbt(
        "build", "-t", "dev", "--vars", "{'dbt_observability:rowcount_diff_threshold_pct': 0.53}", code=1
    )
    assert statuses(shop) == {"source": "pass", "model": "fail"}
    assert recorded(shop) == 2


@on_duckdb
def test_the_schema_is_the_packages_and_a_fault_leaves_the_exit_code(shop):
    shop.configure(models={"+materialized": "table", "dbt_observability": {"+schema": "elsewhere"}})
    shop.dbt("run")
    assert shop.sql("SELECT count(DISTINCT command_invocation_id) FROM hooked_elsewhere.martlet_history") == [
        (3,)
    ]
    said = shop.dbt("--warn-error", "run", MARTLET_WAREHOUSE=str(shop.folder / "dbt_project.yml"))
    assert "Martlet: The run was not fully recorded" in said


@on_duckdb
def test_without_martlet_one_line_says_how_to_record(shop, tmp_path):
    (tmp_path / "dbt_martlet.py").touch()
    said = shop.dbt("run", anew=True, PYTHONPATH=str(tmp_path))
    assert said.count("run `martlet observe record`") == 1 and recorded(shop) == 3


@on_duckdb
@pytest.mark.slow
def test_without_the_line_martlet_is_not_even_imported(shop):
    shop.configure(**{"on-run-end": []})
    script = """import sys; from dbt.cli.main import dbtRunner
assert dbtRunner().invoke(["run"]).success
assert "dbt_martlet" in sys.modules and "martlet" not in sys.modules"""
    subprocess.run([sys.executable, "-c", script], cwd=shop.folder, check=True, capture_output=True)


def small_shop(folder, **config):
    output = DUCKDB | {"schema": "live", "attach": [{"path": "kept.duckdb"}]}
    shop = Shop(folder, FILES, {"prod": output, "dev": output | {"schema": "mine"}}, **HOOK, **config)
    shop.sync()
    fill(shop, 100)
    return shop


@pytest.mark.slow
def test_history_goes_to_the_packages_database_and_no_anomaly_finds_it_there(tmp_path):
    shop = small_shop(tmp_path, models={"dbt_observability": {"+database": "kept"}})
    shop.dbt("run")
    counts = "SELECT total_rowcount FROM kept.live_observability.martlet_row_counts"
    assert shop.sql(f"ATTACH '{tmp_path / 'kept.duckdb'}'", counts) == [(100,)]
    assert not shop.sql("FROM information_schema.tables WHERE table_name LIKE 'martlet%'")
    fill(shop, 10)
    shop.dbt("build", "-s", "orders", code=1)
    assert statuses(shop) == {"model": "fail"}


@pytest.mark.slow
def test_no_anomaly_leaves_out_another_targets_table_in_a_shared_history(tmp_path):
    (tmp_path / "martlet.yml").write_text("observe: {target_schema: everyone}")
    shop = small_shop(tmp_path)
    shop.dbt("run", DBT_ENV_SECRET_DATABASE="shop")
    fill(shop, 10)
    shop.dbt("build", "-s", "orders", "-t", "dev")
    shop.dbt("build", "-s", "orders", code=1)


@pytest.mark.slow
def test_infinity_in_the_manifest_does_not_stop_the_hook(tmp_path):
    shop = small_shop(tmp_path)
    shop.write({"models/limits.yml": "models: [{name: one, config: {meta: {most: .inf}}}]"})
    shop.write({"models/one.sql": "select 1 as n"})
    assert "Martlet: Recorded dbt invocation" in shop.dbt("run")
    assert "Infinity" in (tmp_path / "target/manifest.json").read_text()


@pytest.mark.slow
def test_no_anomaly_leaves_out_the_counts_of_the_build_that_it_tests(tmp_path):
    shop = small_shop(tmp_path)
    shop.dbt("run")
    # 160 is 60% above 100, but only 23% above the mean of both.
    fill(shop, 160)
    shop.dbt("run")
    for _ in range(2):
        shop.dbt("test", "-s", "orders", code=1)
        assert statuses(shop) == {"model": "fail"}
    shop.sql("UPDATE live_observability.martlet_row_counts SET observed_at = observed_at - INTERVAL 1 DAY")
    shop.dbt("test", "-s", "orders")
