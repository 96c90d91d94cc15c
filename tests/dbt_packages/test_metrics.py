"""dbt_metrics' usage examples, with real dbt on DuckDB and PostgreSQL."""

import errno
from datetime import date
from unittest.mock import Mock

import pytest

from martlet import InputError, Project
from martlet.core.errors import WarehouseError
from tests.dbt_packages.rig import DUCKDB, Shop
from tests.rig.tiers import mostly_slow

ODD = "{# not a comment #} %} é"
METRICS = """version: 2
metrics:
  - name: new_customers
    model: ref('customers')
    type: count
    sql: id
    timestamp: joined_on
    time_grains: [day, week, month]
    dimensions: [plan, country]
    filters: [{field: plan, operator: "!=", value: "'ODD'"}]
    meta:
      dimensions:
        - {type: model, columns: [plan, country]}
        - {type: calendar, columns: [is_weekend]}
  - name: doubled
    calculation_method: derived
    expression: "{{ metric('new_customers') }} * 2"
    time_grains: [month]
    dimensions: [country]
""".replace("ODD", ODD)
README = """select * from {{ metrics.metric(
    metric_name='new_customers',
    grain='week',
    dimensions=['plan', 'country'],
    secondary_calculations=[
        metrics.period_over_period(comparison_strategy="ratio", interval=1, alias="pop_1wk"),
        metrics.period_over_period(comparison_strategy="difference", interval=1),
        metrics.period_to_date(aggregate="average", period="month", alias="this_month_average"),
        metrics.period_to_date(aggregate="sum", period="year"),
        metrics.rolling(aggregate="average", interval=4, alias="avg_past_4wks"),
        metrics.rolling(aggregate="min", interval=4)
    ]
) }}"""
FILES = {
    "models/metrics.yml": METRICS,
    "models/customers.sql": """{{ config(materialized='ephemeral') }}
select * from (values (1, date '2024-01-01', 'pro', 'FR'), (2, date '2024-01-06', 'pro', 'FR'),
  (3, date '2024-01-15', 'pro', 'FR'), (4, date '2024-02-01', {% raw %}'ODD'{% endraw %}, 'FR'))
  as t(id, joined_on, plan, country)""".replace("ODD", ODD),
    "models/my_custom_table.sql": """select date_day, cast(date_trunc('week', date_day) as date) as date_week,
  cast(date_trunc('month', date_day) as date) as date_month,
  cast(date_trunc('year', date_day) as date) as date_year,
  extract(isodow from date_day) > 5 as is_weekend
from (select date '2024-01-01' + cast(n as integer) as date_day from generate_series(0, 90) g(n)) days""",
    "models/readme.sql": README,
    "models/weekends.sql": """select * from {{ metrics.metric(metric_name='new_customers', grain='week',
  dimensions=['plan', 'country', 'is_weekend'], secondary_calcs=[]) }}""",
    "models/by_hand.sql": """select * from {{ metrics.metric('new_customers', 'week', [], [
  {"calculation": "period_over_period", "interval": 1, "comparison_strategy": "difference",
   "alias": "pop_1mth"},
  {"calculation": "rolling", "interval": 3, "aggregate": "sum"}]) }}""",
    "models/looped.sql": """{% for grain in ['day', var('grain', 'month')] %}
{{ 'union all' if not loop.first }}
select * from {{ metrics.calculate(metric('new_customers'), grain, start_date=var('since', none),
  where=var('only', none)) }}{% endfor %}""",
    "models/derived.sql": """select * from {{ metrics.calculate([metric('doubled')], grain='month',
  secondary_calculations=[metrics.prior(1, metric_list=[metric('doubled')])], end_date='2024-02-29') }}""",
    "models/developed.sql": """{% set yml %}
metrics:
  - {name: tripled, calculation_method: derived, expression: "{{ metric('new_customers') }} * 3"}
{% endset %}select tripled from {{ metrics.develop(develop_yml=yml, metric_list=['tripled']) }}""",
}


@pytest.fixture(scope="module", params=mostly_slow(["duckdb", "postgres"], "duckdb"))
def shop(request, tmp_path_factory):
    output = DUCKDB | {"schema": "metered"}
    if request.param == "postgres":
        output = {"type": "postgres", "schema": "metered", **request.getfixturevalue("postgres")}
    variables = {"dbt_metrics_calendar_model": "ref('my_custom_table')"}
    shop = Shop(tmp_path_factory.mktemp(request.param), FILES, {"prod": output}, vars=variables)
    if request.param == "postgres":
        shop.on_postgres(request.getfixturevalue("postgres"))
    assert shop.sync().packages == ["metrics"]
    shop.dbt("run")
    return shop


on_duckdb = pytest.mark.parametrize("shop", ["duckdb"], indirect=True)


def rows(shop, model, columns="*"):
    return sorted(shop.sql(f"SELECT {columns} FROM metered.{model}"))


def test_the_readmes_examples(shop):
    columns = "period, new_customers, pop_1wk, difference_to_1_week_ago, sum_for_year, rolling_min_4_week"
    assert rows(shop, "readme", columns) == [
        (date(2024, 1, 1), 2, None, 2, 2, 2),
        (date(2024, 1, 8), 0, 0, -2, 2, 0),
        (date(2024, 1, 15), 1, None, 1, 3, 0),
    ]
    assert [float(n) for _, n in rows(shop, "readme", "period, this_month_average")] == [2, 1, 1]
    assert [row[1:] for row in rows(shop, "by_hand")] == [(2, 2, 2), (0, -2, 2), (1, 1, 3)]
    assert rows(shop, "weekends", "is_weekend, new_customers") == [
        *((False, n) for n in (0, 1, 1)),
        *((True, n) for n in (0, 0, 1)),
    ]


def test_calculate_and_develop(shop):
    assert [n for _, n in rows(shop, "looped")] == [1, 3, 1, 1]
    assert rows(shop, "derived", "date_month, doubled, doubled_1_months_prior") == [
        (date(2024, 1, 1), 6, None),
        (date(2024, 2, 1), 0, 6),
    ]
    assert rows(shop, "developed") == [(9,)]


def test_the_dag_has_the_real_parents(shop):
    parents = shop.artifact("manifest")["parent_map"]["model.shop.readme"]
    assert sorted(parents) == ["model.shop.customers", "model.shop.my_custom_table"]
    assert (shop.folder / ".dbtignore").read_text() == "models/metrics.yml\n"


@on_duckdb
def test_dates_and_where_need_no_sync(shop):
    shop.dbt("run", "-s", "looped", "--vars", "{since: 2024-01-02, only: new_customers > 1 -- why}")
    assert rows(shop, "looped") == [(date(2024, 1, 1), 2)]


@on_duckdb
@pytest.mark.slow
def test_a_new_call_stops_only_its_model(shop):
    said = shop.dbt("run", "--vars", "grain: week", code=1)
    assert "run martlet dbt sync" in said and "ERROR=1 " in said
    shop.sync(dbt_vars=["grain: week"])
    shop.dbt("run", "-s", "looped", "--vars", "grain: week")
    assert [n for _, n in rows(shop, "looped")] == [1, 2, 1, 1, 1]


@on_duckdb
@pytest.mark.slow
def test_an_edited_definition_is_stale_and_then_takes_effect(shop):
    shop.write({"models/metrics.yml": METRICS.replace("* 2", "* 5")})
    assert shop.sync(check=True).stale == ["martlet_packages/metrics/macros/compiled.sql"]
    shop.sync()
    shop.dbt("run", "-s", "derived")
    assert rows(shop, "derived", "doubled") == [(0,), (15,)]


@on_duckdb
@pytest.mark.slow
def test_an_unknown_metric_names_its_model(shop):
    shop.write({"models/typo.sql": "select * from {{ metrics.calculate('new_custmers') }}"})
    with pytest.raises(InputError, match=r'models/typo\.sql: .*Did you mean "new_customers"'):
        Project(shop.folder).dbt.sync()


@pytest.mark.slow
def test_calls_are_found_in_search_paths_outside_the_project(tmp_path):
    files = {
        "models/orders.sql": "select date '2026-03-01' as day union all select date '2026-03-01'",
        "models/metrics.yml": "metrics: [{name: n, model: ref('orders'), calculation_method: count, "
        "expression: day, timestamp: day, time_grains: [day]}]",
        "../shared/models/all/total.sql": "select n from {{ metrics.calculate(metric('n')) }}",
    }
    paths = {"model-paths": ["models", "../shared/models"], "macro-paths": ["../shared/macros"]}
    shop = Shop(tmp_path / "shop", files, {"prod": DUCKDB | {"schema": "metered"}}, **paths)
    shop.sync("metrics")
    shop.dbt("run")
    assert shop.sql("SELECT n FROM metered.total") == [(2,)]


def counting_shop(folder, **config):
    files = {
        "models/orders.sql": "select date '2026-03-01' as day",
        "models/metrics.yml": "metrics: [{name: n, model: ref('orders'), calculation_method: count, "
        "expression: day, timestamp: day, time_grains: [day]}]",
        "models/total.sql": "select n from {{ metrics.calculate(metric('n')) }}",
    }
    return Shop(folder, files, {"prod": DUCKDB | {"schema": "metered"}}, **config)


@pytest.mark.parametrize("place", ["shop/macros", "shared"])
@pytest.mark.slow
def test_check_writes_nothing_to_an_absolute_macro_path(tmp_path, place):
    shop = counting_shop(tmp_path / "shop", **{"macro-paths": [str(tmp_path / place)]})
    before = set(tmp_path.rglob("*"))
    assert Project(shop.folder).dbt.sync("metrics", check=True).stale
    assert set(tmp_path.rglob("*")) == before
    shop.sync("metrics")
    shop.dbt("run")
    assert shop.sql("SELECT n FROM metered.total") == [(1,)]


@pytest.mark.parametrize("step", ["tempfile.mkdtemp", "os.symlink"])
def test_sync_names_a_full_disk(tmp_path, monkeypatch, step):
    shop = counting_shop(tmp_path)
    monkeypatch.setattr(step, Mock(side_effect=OSError(errno.ENOSPC, "No space left")))
    with pytest.raises(WarehouseError, match=r"No space left.*TMPDIR"):
        shop.sync("metrics")
