"""Google's client and dbt's BigQuery adapter, on a loopback stub whose SQL is run by ZetaSQL."""

import json
import os
from contextlib import closing

import pytest

from martlet import Project
from martlet.observe.target.connection import AdapterProcess, Select
from martlet.observe.target.show import DbtShow
from martlet.observe.target.site import Site
from tests.observe.runs import model, result, table, write_run
from tests.rig.dbt import DBT


@pytest.mark.slow
def test_bigquery_as_the_warehouse(bigquery, tmp_path):
    nodes = [model(f"m{n}", columns={"id": {"name": "id"}}) for n in range(60)]
    project = Project(tmp_path, warehouse="bigquery://p")
    write_run(tmp_path, 0, nodes, profile=table("m0", {"id": "INT64"}, 5))
    write_run(tmp_path, 1, nodes, [result(nodes[1], "error", message="it's \\ bad")])
    for _ in range(2):
        project.observe.record(tmp_path / "runs")
    stored = {
        name: len(bigquery.rows(f"p.martlet_observe.{name}")) for name in ("node_definitions", "node_results")
    }
    assert stored == {"node_definitions": 60, "node_results": 61}
    assert project.observe.check().findings.column("detail") == ["it's \\ bad"]


def test_dbts_adapter_reads_and_dry_runs(bigquery, tmp_path):
    bigquery.add_table("p.shop.orders", "STRUCT<n INT64>", [{"n": 1}, {"n": 2}])
    output = {
        "type": "bigquery",
        "method": "oauth-secrets",
        "token": "none",
        "project": "p",
        "dataset": "shop",
        "execution_project": "billing",
    }
    output["api_endpoint"] = os.environ["BIGQUERY_EMULATOR_HOST"]
    (tmp_path / "dbt_project.yml").write_text("{name: shop, profile: shop}")
    (tmp_path / "profiles.yml").write_text(json.dumps({"shop": {"target": "a", "outputs": {"a": output}}}))
    options = {"project_dir": tmp_path, "profiles_dir": tmp_path}
    total = Select("SELECT SUM(n) AS c0, 'null' AS c1 FROM `p`.`shop`.`orders`")
    site = Site([DBT], options, os.environ)
    with closing(AdapterProcess(site)) as target, closing(DbtShow(site, None)) as shown:
        assert target.database == shown.database == "p"
        assert target.estimate([total]) == [([[16]], None)]
        assert target.references([total]) == [([["p", "shop", "orders"]], None)]
        assert not bigquery.billed_sql
        assert target.read([total]) == [([[3, "null"]], None)]
