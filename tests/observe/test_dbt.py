"""Real dbt, on DuckDB and PostgreSQL."""

import json
import os
import shlex
import shutil
import subprocess
import sys
from contextlib import chdir, closing

import pytest

from martlet import Project
from martlet.observe.mart import observe_mart
from martlet.observe.settings import ObserveSettings
from martlet.observe.target.connection import Select
from martlet.observe.target.show import DbtShow
from martlet.observe.target.site import Site
from tests.rig.agreement import mart_rows
from tests.rig.dbt import DBT, warm_dbt
from tests.rig.tiers import mostly_slow

ODD = 'it\'s {{ "odd" }}'
ORDERS = """{{ config(alias='Order_Facts', schema='marts') }}
select
  cast(n - 1 as integer) as n,
  cast(9000000000000000000 as bigint) as hashed,
  cast(case when n > 1 then n / 2.0 end as numeric(8, 2)) as amount,
  case when n < 3 then 'u' || n || '@example.com' end as email,
  n > 2 as flag,
  cast('{}' as json) as payload,
  1 as {% raw %}"it's {{ ""odd"" }}"{% endraw %}
from generate_series(1, 4) as g(n)"""
FILES = {
    "models/orders.sql": ORDERS,
    "models/nothing.sql": "select cast(1 as integer) as n where false",
    # The square of 1e308 overflows in a standard deviation.
    "models/huge.sql": "select n, cast(1e308 as float8) * (n - 2) as bad from generate_series(1, 3) g(n)",
    "models/a_view.sql": "{{ config(materialized='view') }} select 1 as n",
    "models/broken.sql": "select * from no_such_table",
    "models/schema.yml": """
models:
  - name: orders
    columns: [{name: email, data_tests: [{not_null: {description: "It's needed."}}]}]
sources:
  - {name: raw, schema: "{{ target.schema }}", tables: [{name: people}]}
""",
    "seeds/people.csv": "id,name\n1,a\n2,b\n",
}
_COLUMNS = """
SELECT column_name, row_count, row_distinct, row_null, row_min, row_max, row_avg, row_sum, row_stdev,
  column_values
FROM observe.columns WHERE node_id = 'model.shop.{}' ORDER BY column_index"""
_IN_DBT = """
import json, os
from dbt.adapters.factory import FACTORY
from dbt.cli.main import dbtRunner
from martlet import Project

results = []

def on_event(event):
    if event.info.name == "CommandCompleted":
        [adapter] = FACTORY.adapters.values()
        for settings in ({}, {"environments": ["ci"]}):
            observe = Project(warehouse="hook.duckdb", settings={"observe": settings}).observe
            results.append(vars(observe.record_in_dbt(adapter, event.info.invocation_id)))

dbtRunner(callbacks=[on_event]).invoke(["-q", "run", "-s", "orders", "--target-path", "hook"])
print(json.dumps(results))
"""


@pytest.fixture(scope="module", params=mostly_slow(["duckdb", "postgres"], "postgres"))
def built(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)
    output = {"type": request.param, "schema": "observed", "threads": 2}
    output |= request.getfixturevalue("postgres") if request.param == "postgres" else {"path": "shop.duckdb"}
    project_file = {
        "name": "shop",
        "profile": "shop",
        "models": {"+materialized": "table"},
        "vars": {"dbt_observability:track_source_rowcounts": True},
    }
    profiles = {"shop": {"target": "dev", "outputs": {"dev": output | {"schema": "other"}, "ci": output}}}
    for name, text in (
        FILES | {"dbt_project.yml": json.dumps(project_file), "profiles.yml": json.dumps(profiles)}
    ).items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)
    project = Project(folder, settings={"observe": {"history_in_target": True, "dbt": [DBT]}})
    with chdir(folder):
        outcome = project.observe.run([DBT, "build", "-t", "ci"])
    assert (outcome.exit_code, outcome.problem) == (1, None)
    assert "dbt show" not in " ".join(outcome.summary)
    return project


def assert_profiled(project):
    columns = {row[0]: row[1:] for row in project.sql(_COLUMNS.format("orders")).tuples}
    assert columns == {
        "n": (4, 4, 0, 0, 3, 1.5, 6, pytest.approx((5 / 3) ** 0.5), None),
        "hashed": (4, 1, 0, 9e18, 9e18, 9e18, 3.6e19, 0, None),
        "amount": (4, 3, 1, 1, 2, 1.5, 4.5, 0.5, None),
        "email": (4, 2, 2, *[None] * 6),
        "flag": (4, 2, 0, *[None] * 6),
        "payload": (4, None, 0, *[None] * 6),
        ODD: (4, 1, 0, 1, 1, 1, 4, 0, None),
    }
    assert project.sql(_COLUMNS.format("nothing")).tuples == [("n", 0, 0, 0, *[None] * 6)]


def test_what_was_built_is_profiled(built):
    assert_profiled(built)
    counts = dict(
        built.sql("SELECT node_id, total_rowcount FROM observe.nodes WHERE table_name IS NOT NULL").tuples
    )
    assert counts == {
        "model.shop.orders": 4,
        "model.shop.nothing": 0,
        "model.shop.huge": 3,
        "model.shop.a_view": None,
        "model.shop.broken": None,
        "seed.shop.people": 2,
        "source.shop.raw.people": 2,
    }
    [kind] = built.sql("SELECT data_type FROM observe.columns WHERE column_name = 'amount'").column(
        "data_type"
    )
    assert kind in ("DECIMAL(8,2)", "numeric(8,2)")
    sql = """SELECT column_name
        FROM observe.schema_changes WHERE resource_type = 'source' AND column_name IS NOT NULL"""
    assert sorted(built.sql(sql).column("column_name")) == ["id", "name"]


def test_a_bad_column_loses_only_itself(built):
    good, bad = built.sql(_COLUMNS.format("huge"))
    assert (good["row_stdev"], bad["row_count"], bad["row_stdev"]) == (1, 3, None)
    # PostgreSQL fails the query, where DuckDB answers with infinity.
    [seen] = built.sql(
        "SELECT note, target_type FROM observe.observations, observe.invocations WHERE name = 'huge'"
    )
    assert str(seen["note"]).startswith("Column bad:") == (seen["target_type"] == "postgres")


@pytest.mark.parametrize("built", ["duckdb"], indirect=True)
@pytest.mark.slow
def test_a_bad_statement_in_a_batch_of_dbt_show_harms_no_other(built):
    site = Site(list(warm_dbt()), {"project_dir": built.folder, "target": "ci"}, os.environ)
    with closing(DbtShow(site, "duckdb")) as target:
        good, bad = target.read([Select("SELECT 7 AS c0", 1), Select("SELECT no_such_column AS c0", 1)])
    assert good.rows == [[7]] and "no_such_column" in bad.error


def test_the_invocation_and_its_failures(built):
    sql = "SELECT dbt_command, target_name, target_schema, target_threads, exit_code FROM observe.invocations"
    assert built.sql(sql).tuples == [("build", "ci", "observed", 2, 1)]
    broken, not_null = built.observe.check(fetch=False).findings
    assert "no_such_table" in broken["detail"] and not_null["value"] == 2


def test_an_empty_disk_gets_the_history_back_from_the_target(built):
    settings, environ = (
        {"observe": {"history_in_target": True, "dbt": [DBT]}},
        os.environ | {"DBT_TARGET": "ci"},
    )
    fresh = Project(built.folder, warehouse=built.folder / "fresh.duckdb", settings=settings, environ=environ)
    assert len(fresh.observe.check().findings) == 2
    mart = observe_mart(ObserveSettings(), "observe")
    assert mart_rows(fresh.workspace, mart) == mart_rows(built.workspace, mart)


def test_dbt_show_stands_in_where_there_is_no_adapter_to_import(built, tmp_path):
    calls, target = tmp_path / "calls", tmp_path / "target"
    (tmp_path / "dbt").write_text(f'#!/bin/sh\necho >> {calls}\nexec {shlex.join(warm_dbt())} "$@"\n')
    (tmp_path / "dbt").chmod(0o755)
    shutil.copytree(built.folder / "target", target, ignore=shutil.ignore_patterns("martlet_*"))
    results = json.loads((target / "run_results.json").read_text())
    results["results"] = [r for r in results["results"] if r["unique_id"] != "model.shop.huge"]
    (target / "run_results.json").write_text(json.dumps(results))
    before = (built.folder / "target/run_results.json").read_bytes()
    project = Project(tmp_path, settings={"observe": {"dbt": [str(tmp_path / "dbt")]}})
    for _ in range(2):
        project.observe.record(target, profile=True)
    assert_profiled(project)
    assert calls.read_text() == "\n\n"
    assert (built.folder / "target/run_results.json").read_bytes() == before


@pytest.mark.slow
def test_recording_inside_dbt_honours_environments(built):
    environ = os.environ | {"DBT_TARGET": "ci"}
    copy = shutil.copytree(built.folder, built.folder.with_name(built.folder.name + "-hook"))
    done = subprocess.run(
        [sys.executable, "-c", _IN_DBT], cwd=copy, env=environ, capture_output=True, check=True
    )
    passed_over, recorded = json.loads(done.stdout.splitlines()[-1])
    assert (passed_over["invocation_id"], passed_over["problem"], recorded["problem"]) == (None, None, None)
    sql = """SELECT command_invocation_id, name, total_rowcount
        FROM observe.observations WHERE resource_type = 'model'"""
    assert Project(copy, warehouse=copy / "hook.duckdb").sql(sql).tuples == [
        (recorded["invocation_id"], "orders", 4)
    ]
