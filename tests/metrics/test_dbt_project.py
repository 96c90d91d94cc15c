"""Models and semantic metrics of a project that real dbt has built."""

import subprocess
from datetime import date

import pytest

from martlet import InputError, Project
from tests.metrics.shop import base, write_shop
from tests.rig.dbt import DBT

FILES = {
    "dbt_project.yml": "{name: shop, profile: shop}",
    "profiles.yml": "shop: {target: dev, outputs: {dev: {type: duckdb, path: shop.duckdb, schema: marts}}}",
    "models/sales.sql": "{{ config(materialized='table', alias='fct_sales') }} from 'orders.csv'",
    "models/passing.sql": "{{ config(materialized='ephemeral') }} select 1 as amount",
    "models/customers.sql": "from (values (1, 'small'), (2, 'small'), (3, 'large')) as given(id, size)",
    "models/days.sql": "select date '2024-01-01' as date_day",
    "models/semantic.yml": """
models:
  - name: days
    time_spine: {standard_granularity_column: date_day}
    columns: [{name: date_day, granularity: day}]
semantic_models:
  - name: sales
    model: ref('sales')
    defaults: {agg_time_dimension: sold_on}
    entities:
      - {name: sale, type: primary, expr: id}
      - {name: customer, type: foreign, expr: customer_id}
    dimensions:
      - {name: sold_on, type: time, expr: ordered_on, type_params: {time_granularity: day}}
      - {name: state, type: categorical, expr: upper(status)}
    measures:
      - {name: amount, agg: sum}
      - {name: sales, agg: count, expr: 1}
      - {name: big, agg: sum_boolean, expr: amount > 10}
  - name: customers
    model: ref('customers')
    entities: [{name: customer, type: primary, expr: id}]
    dimensions: [{name: segment, type: categorical, expr: size}]
metrics:
  - {name: income, label: Income, type: simple, type_params: {measure: amount}}
  - {name: sales, label: Sales, type: simple, type_params: {measure: sales}}
  - {name: big_sales, label: Big, type: simple, type_params: {measure: big}}
  - name: small_income
    label: Small
    type: simple
    type_params: {measure: amount}
    filter: "{{ Dimension('customer__segment') }} = 'small'"
  - name: paid_share
    label: Paid share
    type: ratio
    type_params:
      numerator: {name: sales, filter: "{{ Dimension('sale__state') }} = 'PAID'"}
      denominator: sales
  - name: per_sale
    label: Per sale
    type: derived
    type_params: {expr: total / sales + 1, metrics: [{name: income, alias: total}, {name: sales}]}
  - {name: to_date, label: To date, type: cumulative, type_params: {measure: amount}}
  - name: growth
    label: Growth
    type: derived
    type_params:
      expr: income - earlier
      metrics: [{name: income}, {name: income, alias: earlier, offset_window: 1 month}]
""",
}


@pytest.fixture(scope="module")
def layer(tmp_path_factory):
    folder = write_shop(tmp_path_factory.mktemp("dbt"), base(model="ref('sales')"), tables={})
    (folder / "models").mkdir()
    for name, text in FILES.items():
        (folder / name).write_text(text)
    done = subprocess.run([DBT, "run"], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
    return Project(folder, warehouse=folder / "shop.duckdb").metrics


def test_a_ref_follows_the_manifest_to_its_schema_and_alias(layer):
    assert layer.calculate("revenue").to_pylist() == [{"revenue": 76}]
    with pytest.raises(InputError, match="ephemeral"):
        layer.develop({"metrics": [base(model="ref('passing')")]}, "revenue")


def test_simple_ratio_and_derived_metrics_are_read(layer):
    expected = {"big_sales": 2, "small_income": 35, "paid_share": 0.8, "per_sale": 16.2}
    [row] = layer.calculate(list(expected)).to_pylist()
    assert {name: row[name] for name in expected} == pytest.approx(expected)


def test_dimensions_come_through_entities(layer):
    rows = layer.calculate("income", "year", ["customer__segment", "state"]).to_pylist()
    year = date(2024, 1, 1)
    assert [tuple(row.values()) for row in rows] == [
        (year, "large", "REFUND", 40),
        (year, "small", "PAID", 35),
        (year, None, "PAID", 1),
    ]


def test_what_is_not_supported_is_named(layer):
    problems = {row["metric"]: (row["status"], row["problem"]) for row in layer.validate() if row["problem"]}
    assert {name: status for name, (status, _) in problems.items()} == {
        "to_date": "skipped",
        "growth": "skipped",
    }
    assert "it is a cumulative metric" in problems["to_date"][1]
    with pytest.raises(InputError, match='"growth" is not supported: it offsets an input'):
        layer.calculate("growth")
