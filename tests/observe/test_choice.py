"""Which tables and columns are profiled."""

import duckdb
import msgspec
import pytest

from martlet.observe.profiling.choice import choose
from martlet.observe.recording.artifacts import Manifest, Node, Result
from martlet.observe.settings import ObserveSettings
from tests.observe.engines import Direct, profiled
from tests.observe.runs import data_test, model, source

NODES = [
    model("top", "source.shop.raw.read", columns={"A": {}}),
    model("deep", original_file_path="models/marts/finance/deep.sql"),
    model("near", original_file_path="models/marts_old/near.sql"),
    model("view", config={"materialized": "view"}),
    model("theirs", package_name="other"),
    model("own", meta={"dbt_observability": {"column_stats_type": "PICK", "column_stats_pick": ["Z"]}}),
    model("failed"),
    model("unselected", "source.shop.raw.unread"),
    source("read"),
    source("unread"),
]
MEASURES = {"measures": [{"name": "m", "expr": "price * units"}], "depends_on": {"nodes": ["model.shop.top"]}}


def chosen(nodes=NODES, metrics=None, **settings):
    content = {
        "metadata": {"generated_at": "2026-03-02T00:00:00Z", "project_name": "shop"},
        "nodes": {node["unique_id"]: node for node in nodes},
        "semantic_models": {"semantic_model.shop.top": MEASURES},
        "metrics": metrics,
    }
    ran = [node for node in nodes if node["name"] not in ("unselected", "read", "unread")]
    results = [Result(node["unique_id"], "error" if node["name"] == "failed" else "success") for node in ran]
    return {
        w.node.name: w
        for w in choose(msgspec.convert(content, Manifest), results, ObserveSettings(**settings))
    }


@pytest.mark.parametrize(
    ("settings", "counted"),
    [
        ({}, "top deep near own"),
        ({"path": ("models/marts/",)}, "deep"),
        ({"path": ("marts",)}, "deep"),
        ({"materialization": ("view",)}, "view"),
        ({"projects": ("other",)}, "theirs"),
        ({"model_rowcount_paths": ("models/marts_old",)}, "near"),
        ({"track_model_rowcounts": False, "track_source_rowcounts": True}, "read"),
    ],
)
def test_what_is_counted(settings, counted):
    assert [name for name, wanted in chosen(**settings).items() if wanted.count] == counted.split()


@pytest.mark.parametrize(
    ("kind", "columns"),
    [("ALL", None), ("doc", {"a"}), ("PICK", {"b"}), ("METRIC", {"price", "units"}), ("none", set())],
)
def test_what_is_measured(kind, columns):
    wanted = chosen(column_stats_type=kind, column_stats_pick=("B",))
    assert (wanted["top"].columns, wanted["own"].columns, wanted["top"].most_values) == (columns, {"z"}, 0)


def test_metrics_defined_on_a_model_name_its_columns():
    def metric(name, **params):
        return {"name": name, "type_params": params, "depends_on": {"nodes": ["semantic_model.shop.top"]}}

    summed = {"semantic_model": "top", "agg": "sum"}
    metrics = {
        "metric.shop.net": metric("net", expr="gross - tax", metric_aggregation_params=summed),
        "metric.shop.tip": metric("tip", expr=None, metric_aggregation_params=summed),
        "metric.shop.old": metric("old", measure={"name": "m"}, metric_aggregation_params=None),
    }
    wanted = chosen(metrics=metrics, column_stats_type="METRIC")
    assert wanted["top"].columns == {"price", "units", "gross", "tax", "tip"}


def test_what_a_no_anomaly_test_watches_is_counted():
    watch = data_test("watch", "source.shop.raw.unread", test_metadata={"name": "no_anomaly"})
    assert chosen([*NODES, watch])["unread"].count


@pytest.mark.parametrize(
    "mask",
    [
        {"column_mask": {"function": "hide"}},
        {"meta": {"masking_policy": "hide"}},
        {"config": {"meta": {"masking_policy": "hide"}}},
    ],
)
def test_masks_that_the_project_declares_hold_for_the_column_its_copies_and_the_views_above(mask):
    view = {"materialized": "view"}
    nodes = [
        model("staff", columns={"PAY": mask}),
        model("step", "staff", config={"materialized": "ephemeral"}),
        model("near", "step", config=view),
        model("far", "near", config=view),
        model("copy", "staff"),
        model("above_copy", "copy", config=view),
        source("read", columns={"details.pay": mask}),
        model("unselected", "source.shop.raw.read"),
        model("late_copy", "unselected"),
        model("unrelated"),
    ]
    wanted = list(chosen(nodes, materialization=("table", "view")).values())
    duck = duckdb.connect()
    duck.execute("ATTACH ':memory:' AS db")
    for item in wanted:
        duck.execute(f"CREATE TABLE db.{item.node.name} AS SELECT 1 AS id, 90000 AS pay")
    project = {node["unique_id"]: msgspec.convert(node, Node) for node in nodes}
    tables, _ = profiled(Direct("duckdb", lambda sql: duck.execute(sql).fetchall()), wanted, project)
    assert {t.table_name[8:]: [c.row_max for c in t.columns] for t in tables.values()} == {
        "staff": [1, None],
        "near": [None, None],
        "far": [None, None],
        "copy": [1, None],
        "above_copy": [1, None],
        "late_copy": [1, None],
        "unrelated": [1, 90000],
    }
