"""Semantic manifests in the form that dbt 1.12 writes for metrics defined on a model."""

import json
from datetime import date

import pytest

from martlet import InputError, Project
from martlet.metrics.catalog import Catalog
from martlet.metrics.compiler import compile_request
from martlet.metrics.request import calculate
from martlet.metrics.semantic import read_semantic_manifest
from tests.metrics.engines import engine, source

SALES = "customer,sold_on,amount\n1,2024-01-01,10\n2,2024-01-01,20\n2,2024-01-02,40\n"


def semantic_model(name, entity_type, *dimensions):
    return {
        "name": name,
        "node_relation": {"alias": name, "schema_name": "marts"},
        "entities": [{"name": "customer", "type": entity_type}],
        "dimensions": dimensions,
    }


def time(grain="day", **more):
    return {"name": "sold_on", "type": "time", "type_params": grain and {"time_granularity": grain}, **more}


def simple(name, **more):
    summed = {"semantic_model": "sales", "agg": "sum", "agg_time_dimension": "sold_on", **more}
    return {
        "name": name,
        "type": "simple",
        "type_params": {"expr": "amount", "metric_aggregation_params": summed},
    }


def layer_of(folder, *models, metrics=(), **tables):
    (folder / "target").mkdir()
    (folder / "target/semantic_manifest.json").write_text(
        json.dumps({"semantic_models": models, "metrics": [simple("income"), *metrics]})
    )
    tables["sales"] = SALES
    for name, text in tables.items():
        (folder / f"{name}.csv").write_text(text)
    (folder / "martlet.yml").write_text(json.dumps({"metrics": {"tables": {n: f"{n}.csv" for n in tables}}}))
    return Project(folder).metrics


def test_a_time_dimension_without_a_granularity_is_daily(tmp_path):
    layer = layer_of(tmp_path, semantic_model("sales", "foreign", time(None)))
    assert layer.calculate("income", "day").to_pylist() == [
        {"date_day": date(2024, 1, 2), "income": 40},
        {"date_day": date(2024, 1, 1), "income": 30},
    ]


def test_the_yaml_behind_the_manifest_is_not_a_second_definition(tmp_path):
    (tmp_path / "models").mkdir()
    (tmp_path / "models/metrics.yml").write_text("""
metrics:
  - {name: twice, type: derived, expr: income * 2, input_metrics: [{name: income}]}
  - {name: whole, type: ratio, numerator: income, denominator: income}
  - {name: to_date, type: cumulative, input_metric: income}
  - {name: repeats, type: conversion, entity: customer, base_metric: income, conversion_metric: income}
""")
    income = {"name": "income"}
    metrics = [
        {"name": "twice", "type": "derived", "type_params": {"expr": "income * 2", "metrics": [income]}},
        {"name": "whole", "type": "ratio", "type_params": {"numerator": income, "denominator": income}},
        {"name": "to_date", "type": "cumulative", "type_params": {}},
        {"name": "repeats", "type": "conversion", "type_params": {}},
    ]
    layer = layer_of(tmp_path, semantic_model("sales", "foreign", time()), metrics=metrics)
    assert layer.calculate(["twice", "whole"]).to_pylist() == [{"income": 70, "twice": 140, "whole": 1}]
    for name in ("to_date", "repeats"):
        with pytest.raises(InputError, match="is not supported"):
            layer.calculate(name)


def partitioned(folder, customers, grain="day"):
    day, segment = time(grain, is_partition=True), {"name": "segment", "type": "categorical"}
    models = semantic_model("sales", "foreign", day), semantic_model("customers", "primary", day, segment)
    return layer_of(folder, *models, customers=f"customer,sold_on,segment\n1,2024-01-01,small\n{customers}")


@pytest.mark.parametrize(
    ("customers", "expected"),
    [
        ("2,2024-01-02,large\n", {"large": 40, "small": 10, None: 20}),
        ("2,2024-01-01,small\n2,2024-01-02,large\n", {"large": 40, "small": 30}),
    ],
)
def test_a_join_also_matches_the_partition_that_both_models_have(tmp_path, customers, expected):
    rows = partitioned(tmp_path, customers).calculate("income", None, ["customer__segment"]).to_pylist()
    assert {row["customer__segment"]: row["income"] for row in rows} == expected


def test_partitions_other_than_days_are_not_joined(tmp_path):
    with pytest.raises(InputError, match='no dimension "customer__segment"'):
        partitioned(tmp_path, "", "month").calculate("income", None, ["customer__segment"])


def test_a_discrete_median_is_not_answered_with_an_interpolated_one(tmp_path):
    middle = simple("middle", agg="median", agg_params={"use_discrete_percentile": True})
    layer = layer_of(tmp_path, semantic_model("sales", "foreign", time()), metrics=[middle])
    with pytest.raises(InputError, match="not supported: it is a discrete median"):
        layer.calculate("middle")


@pytest.mark.parametrize("dialect", ["duckdb", "postgres"])
@pytest.mark.parametrize(("entity", "keyword"), [("user", ""), ("order", ""), ("buyer", "entity_name=")])
def test_a_filter_may_name_an_entity_by_keyword_or_like_a_word_of_sql(dialect, entity, keyword, request):
    model = semantic_model("sales", "foreign", time())
    model["entities"] = [{"name": entity, "type": "foreign", "expr": "customer"}]
    template = f"{{{{ Entity({keyword}'{entity}') }}}} IS NOT NULL"
    known = simple("known") | {"filter": {"where_filters": [{"where_sql_template": template}]}}
    catalog = Catalog.of(read_semantic_manifest({"semantic_models": [model], "metrics": [known]}, "manifest"))
    sales = {"customer": "integer", "amount": "integer"}, [(1, 10), (None, 20)]
    with engine(dialect, {"sales": sales}, request) as execute:
        assert execute(compile_request(calculate("known"), catalog, dialect, source).sql)[1] == [(10,)]
