"""Real artifacts of dbt 0.20 to 2, against counts that were taken straight from their JSON."""

import json
import re
from collections import Counter

import pytest

from tests.rig.tiers import mostly_slow

SETS = """v02_bigquery_error_skip v02_bigquery_failing_tests v04_mismatched_pair v04_postgres_snapshot
    v05_manifest_only v06_manifest_only v07_postgres_run v08_manifest_only v09_manifest_only v10_bouncer
    v11_snowflake_freshness v12_bigquery_build_1_9 v12_dbt2_build v12_duckdb_docs_1_12 v12_duckdb_test_1_10"""


@pytest.mark.parametrize("name", mostly_slow(SETS.split(), *re.findall(r"v12_(?:bigquery|dbt2)\w+", SETS)))
def test_set_matches_its_counts(project, public_data, name):
    folder = public_data / "dbt" / name
    expected = json.loads((folder / "expected.json").read_text())
    files = expected["files"]
    said = " ".join(project.observe.record(folder).summary)

    def tally(column, rest):
        return Counter(project.sql(f"SELECT {column} AS it FROM observe.{rest}").column("it"))

    assert tally("command_invocation_id", "invocations") == Counter(
        {f["invocation_id"] for f in files.values()}
    )
    [run] = project.sql("FROM observe.invocations WHERE project_key IS NOT NULL")
    assert (run["target_type"], bool(run["project_name"])) == (expected["adapter_type"], True)
    others = {kind: expected["other_collections"][f"{kind}s"] for kind in ("source", "exposure", "unit_test")}
    nodes = Counter(expected["nodes_by_resource_type"] | others)
    assert tally("resource_type", "nodes") == nodes
    for kind in ("model", "seed", "snapshot", "source", "exposure"):
        assert tally(1, f"{kind}s").total() == nodes[kind]
    declared = tally("is_documented", "columns WHERE node_id LIKE 'model.%'")["Y"]
    assert declared == expected["declared_model_columns"]
    assert tally("status", "freshness_results") == Counter(expected.get("freshness_by_status"))
    if catalog := expected.get("catalog"):
        seen = tally("node_id", "columns WHERE in_warehouse")
        assert (len(seen), seen.total()) == tuple(
            sum(c[n] for c in catalog.values()) for n in ("relations", "columns")
        )

    if "run_results" in files:
        [run] = project.sql("FROM observe.invocations WHERE full_refresh_flag IS NOT NULL")
        assert (run["dbt_command"], run["elapsed_seconds"]) == (expected["command"], expected["elapsed_time"])
        assert ("run_results.json is from invocation" in said) != expected["same_invocation"]
    if expected.get("command", "generate") == "generate":
        assert not project.sql("FROM observe.all_executions")
        return
    assert tally("status", "all_executions") == expected["results_by_status"]
    assert tally("resource_type", "all_executions") == expected["results_by_id_prefix"]
    assert sum(tally("total_node_runtime", "all_executions").elements()) == pytest.approx(
        expected["total_execution_time"], abs=1e-6
    )
    assert (
        list(tally("node_id", "all_executions WHERE name IS NULL"))
        == expected["result_ids_not_in_nodes_or_unit_tests"]
    )
    failures = [row for row in project.observe.check().findings if row["kind"] == "failure"]
    assert len(failures) == sum(expected["results_by_status"].get(status, 0) for status in ("error", "fail"))
