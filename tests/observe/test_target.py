"""Which dbt target is reached, with which settings, and what is kept there. dbt's real DuckDB adapter."""

import errno
import json
import os
import sys
from unittest.mock import Mock

import duckdb
import pytest

from martlet import Project
from martlet.core.errors import WarehouseError
from martlet.observe.target.show import DbtShow
from martlet.observe.target.site import Site
from tests.observe.runs import model, write_run
from tests.rig.dbt import DBT

ORDERS = model("orders", columns={"email": {"name": "email"}})
COUNTS = {"dev": 1, "ci": 2}


@pytest.fixture
def shop(tmp_path, monkeypatch):
    """Two targets with a table of the same name, as on two servers."""
    monkeypatch.chdir(tmp_path)
    for name, count in COUNTS.items():
        (tmp_path / name).mkdir()
        with duckdb.connect(tmp_path / name / "db.duckdb") as database:
            database.execute(f"CREATE TABLE orders AS SELECT 'a@example.com' AS email FROM range({count})")
    outputs = {name: {"type": "duckdb", "path": f"{name}/db.duckdb", "schema": name} for name in COUNTS}
    (tmp_path / "profiles.yml").write_text(json.dumps({"shop": {"target": "dev", "outputs": outputs}}))
    (tmp_path / "dbt_project.yml").write_text("name: shop\nprofile: shop\n")
    return tmp_path


def project_in(folder, variables=None, **settings):
    return Project(
        folder, settings={"observe": {"dbt": [DBT], **settings}}, environ=os.environ | (variables or {})
    )


def a_run(folder, **args):
    return write_run(folder, 0, [ORDERS], project_dir=str(folder), **args)


@pytest.mark.slow
def test_a_retry_is_profiled_in_the_target_of_the_run_that_it_repeats(shop):
    (shop / "bin").mkdir()
    (shop / "bin/python").write_text(f'#!/bin/sh\nexec {sys.executable} "$@"\n')
    (shop / "bin/dbt").write_text(f"#!/bin/sh\nmv {a_run(shop, target='ci')} target\n")
    for path in (shop / "bin").iterdir():
        path.chmod(0o755)
    project = project_in(shop)
    assert project.observe.run(["bin/dbt", "retry"]).problem is None
    sql = "SELECT target_name, target_schema, total_rowcount FROM observe.invocations, observe.observations"
    assert project.sql(sql).tuples == [("ci", "ci", COUNTS["ci"])]


@pytest.mark.slow
def test_a_run_is_recorded_with_the_dotenv_that_dbt_read(shop):
    (shop / ".env").write_text("DBT_TARGET=ci\nDBT_TARGET_PATH=built\nDBT_ENV_SECRET_KEY=hunter2\n")
    (shop / "vars.yml").write_text("vars: {note: hunter2 again}")
    (shop / "models").mkdir()
    (shop / "models/copy.sql").write_text("{{ config(materialized='table') }} select * from main.orders")
    project = project_in(shop, dbt_vars=["note"])
    assert project.observe.run([DBT, "run"]).problem is None
    sql = "SELECT target_name, dbt_vars, total_rowcount FROM observe.invocations, observe.observations"
    [(target, variables, count)] = project.sql(sql).tuples
    assert (target, json.loads(variables), count) == ("ci", {"note": "***** again"}, COUNTS["ci"])


@pytest.mark.slow
def test_the_dotenv_that_an_older_dbt_did_not_read_is_left_out(shop):
    (shop / ".env").write_text("DBT_TARGET=ci")
    (older := shop / "bin/dbt_core-1.11.2.dist-info").mkdir(parents=True)
    (older / "METADATA").write_text("Name: dbt-core\nVersion: 1.11.2\n")
    (shop / "bin/python").write_text(f'#!/bin/sh\nPYTHONPATH={older.parent} exec {sys.executable} "$@"\n')
    (shop / "bin/dbt").write_text(f"#!/bin/sh\nmv {a_run(shop)} target\n")
    for name in ("python", "dbt"):
        (shop / "bin" / name).chmod(0o755)
    project = project_in(shop)
    assert project.observe.run(["bin/dbt", "run"]).problem is None
    sql = "SELECT target_name, total_rowcount FROM observe.invocations, observe.observations"
    assert project.sql(sql).tuples == [("dev", COUNTS["dev"])]


@pytest.mark.parametrize(("given", "stored"), [({}, None), ({"column_values_max": 5}, "a@example.com")])
@pytest.mark.slow
def test_martlets_settings_beat_the_projects_variables_but_not_vars(shop, given, stored):
    with (shop / "dbt_project.yml").open("a") as file:
        file.write("vars: {'dbt_observability:column_values_max': 10}")
    project = project_in(shop, column_values_max=0)
    variables = {f"dbt_observability:{name}": value for name, value in given.items()}
    project.observe.record(a_run(shop, vars=variables), profile=True)
    assert project.sql("SELECT column_values FROM observe.columns").tuples == [(stored,)]


def test_a_secret_that_is_also_the_projects_name_does_not_stop_the_upload(shop):
    project_in(shop, {"DBT_ENV_SECRET_USER": "shop"}, history_in_target=True).observe.record(a_run(shop))
    with duckdb.connect(shop / "dev/db.duckdb") as database:
        parts = database.sql("SELECT part FROM dev_observability.martlet_history ORDER BY 1").fetchall()
    assert parts == [("manifest",), ("run_results",)]


def test_a_short_secret_leaves_the_profile_file_readable(shop, tmp_path_factory):
    folder = a_run(shop)
    project_in(shop, {"DBT_ENV_SECRET_SHARD": "0"}).observe.record(folder, profile=True)
    elsewhere = Project(tmp_path_factory.mktemp("elsewhere"))
    elsewhere.observe.record(folder)
    assert elsewhere.sql("SELECT total_rowcount FROM observe.models").tuples == [(COUNTS["dev"],)]


@pytest.mark.slow
def test_check_does_not_pass_on_old_history_when_the_target_is_out_of_reach(shop):
    project_in(shop).observe.record(a_run(shop))
    observe = project_in(shop, history_in_target=True).observe
    assert "No history could be read from dev_observability" in observe.check().summary[0]
    (shop / "dev/db.duckdb").write_text("no database")
    with pytest.raises(WarehouseError, match="dbt debug"):
        observe.check()


def test_the_profiles_folder_may_be_named_by_dbts_newer_variable(shop):
    (shop / "profiles.yml").rename(shop / "ci/profiles.yml")
    project = project_in(shop, {"DBT_ENGINE_PROFILES_DIR": str(shop / "ci")})
    project.observe.record(a_run(shop))
    assert project.sql("SELECT target_name FROM observe.invocations").tuples == [("dev",)]


@pytest.mark.parametrize(
    ("profiles", "cause"),
    [
        ("shop:\n\ttarget: dev", "not valid YAML"),
        ("shop: {outputs: {default: {password: !hunter2 x}}}", "not valid YAML"),
        ("SHOP: {outputs: {default: {type: duckdb}}}", 'has no profile "shop"'),
        ("shop: {target: DEV, outputs: {dev: {type: duckdb}}}", 'has no target "DEV"'),
    ],
)
def test_a_target_that_profiles_yml_does_not_give_is_unknown_and_the_cause_is_named(shop, profiles, cause):
    (shop / "profiles.yml").write_text(profiles)
    project = project_in(shop)
    said = " ".join(project.observe.record(a_run(shop)).summary)
    assert cause in said and "hunter2" not in said
    assert project.sql("SELECT target_name FROM observe.invocations").tuples == [(None,)]


@pytest.mark.parametrize(
    ("text", "environ", "stored"),
    [
        ("observe: {column_values_max: 0}", {}, None),
        pytest.param("", {"MARTLET_OBSERVE_COLUMN_VALUES_MAX": "0"}, None, marks=pytest.mark.slow),
        pytest.param("", {}, "a@example.com", marks=pytest.mark.slow),
    ],
)
@pytest.mark.slow
def test_a_setting_at_its_default_beats_the_variables_of_a_project_elsewhere(shop, text, environ, stored):
    with (shop / "dbt_project.yml").open("a") as file:
        file.write("vars: {'dbt_observability:column_values_max': 10}")
    (shop / "home").mkdir()
    (shop / "home/martlet.yml").write_text(text)
    project = project_in(shop / "home", environ)
    project.observe.record(a_run(shop), profile=True)
    assert project.sql("SELECT column_values FROM observe.columns").tuples == [(stored,)]


def test_dbt_show_names_a_full_disk(shop, monkeypatch):
    monkeypatch.setattr("tempfile.mkdtemp", Mock(side_effect=OSError(errno.ENOSPC, "No space left")))
    with pytest.raises(WarehouseError, match=r"No space left.*TMPDIR"):
        DbtShow(Site([DBT], {"project_dir": shop}, os.environ), "duckdb")
