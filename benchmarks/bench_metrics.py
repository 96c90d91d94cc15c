"""The example of dbt_metrics' README, and a windowed metric, against hand-written SQL."""

import sys
from functools import partial

import duckdb

from benchmarks.harness import MARTLET, Figure, cached, in_turn, ratio, timed

DEFINITIONS = """
metrics:
  - &customers
    name: new_customers
    model: ref('customers')
    calculation_method: count
    timestamp: signed_up_at
    time_grains: [day, week, month]
    dimensions: [plan, country]
  - <<: *customers
    name: paid_28d
    calculation_method: sum
    expression: paid
    window: {count: 28, period: day}
"""
CALCULATIONS = [
    'period_over_period(comparison_strategy="ratio", interval=1, alias="pop_1wk")',
    'period_over_period(comparison_strategy="difference", interval=1)',
    'period_to_date(aggregate="average", period="month", alias="this_month_average")',
    'period_to_date(aggregate="sum", period="year")',
    'rolling(aggregate="average", interval=4, alias="avg_past_4wks")',
    'rolling(aggregate="min", interval=4)',
]
EXAMPLE = """
WITH counts AS (
  SELECT date_trunc('week', signed_up_at)::DATE AS week, plan, country, count(*) AS n
  FROM {table} GROUP BY ALL
), weeks AS (
  SELECT unnest(generate_series(min(week), max(week), INTERVAL 7 DAY))::DATE AS week FROM counts
), filled AS (
  SELECT week, date_trunc('month', week)::DATE AS month, date_trunc('year', week)::DATE AS year,
    plan, country, coalesce(n, 0) AS n
  FROM weeks CROSS JOIN (SELECT DISTINCT plan, country FROM counts)
  LEFT JOIN counts USING (week, plan, country)
)
SELECT *, coalesce(n / nullif(lag(n) OVER series, 0), 0), n - coalesce(lag(n) OVER series, 0),
  avg(n) OVER (PARTITION BY plan, country, month ORDER BY week),
  sum(n) OVER (PARTITION BY plan, country, year ORDER BY week),
  avg(n) OVER (series ROWS 3 PRECEDING), min(n) OVER (series ROWS 3 PRECEDING)
FROM filled WINDOW series AS (PARTITION BY plan, country ORDER BY week) ORDER BY week DESC, plan, country
"""
WINDOWED = """
WITH days AS (SELECT signed_up_at::DATE AS day, plan, sum(paid) AS paid FROM {table} GROUP BY ALL)
SELECT day + back::INT AS ending, plan, sum(paid) FROM days, range(28) AS steps(back)
GROUP BY ALL ORDER BY ending DESC, plan
"""
_FLOOR = """
import csv, duckdb, sys
csv.writer(sys.stdout).writerows(duckdb.connect(sys.argv[1], read_only=True).execute(sys.argv[2]).fetchall())
"""


def write_customers(folder, count):
    """Four years, 4 plans and 25 countries, in no order."""
    with duckdb.connect(folder / "shop.duckdb") as db:
        db.execute(f"""
            CREATE TABLE customers AS SELECT n AS id,
              TIMESTAMP '2022-01-01' + to_seconds(hash(n, 1) % (1461 * 86400)) AS signed_up_at,
              ['free', 'team', 'business', 'enterprise'][1 + (hash(n, 2) % 4)::INT] AS plan,
              'country ' || hash(hash(n), 3) % 25 AS country, (hash(n, 4) % 500)::INT AS paid
            FROM range({count}) AS numbers(n)""")
        db.table("customers").write_parquet(str(folder / "customers.parquet"))


def figures(scratch, quick):
    (scratch / "metrics.yml").write_text(DEFINITIONS)
    example = ["new_customers", "--grain", "week", "--dimensions", "plan,country"]
    example += [f"--calc={calculation}" for calculation in CALCULATIONS]

    def compare(count, query, sql, parquet=False):
        folder = cached(f"metrics-{count}", lambda folder: write_customers(folder, count))
        store, file = folder / "shop.duckdb", folder / "customers.parquet"
        source = ["--table", f"customers={file}"] if parquet else ["--warehouse", store]
        by_hand = sql.format(table=f"'{file}'" if parquet else "customers")
        ours = partial(timed, *MARTLET, "metrics", "query", *query, *source, "--format=csv", cwd=scratch)
        return ratio(*in_turn(ours, partial(timed, sys.executable, "-c", _FLOOR, store, by_hand), 7))

    usual = 5_000_000
    yield Figure(
        "Weekly metric, 6 calculations, 5 million rows", compare(usual, example, EXAMPLE), "1.6x, goal 1.1x"
    )
    yield Figure("The same from Parquet", compare(usual, example, EXAMPLE, parquet=True), "")
    windowed = ["paid_28d", "--grain", "day", "--dimensions", "plan"]
    yield Figure("A daily 28-day window, 5 million rows", compare(usual, windowed, WINDOWED), "")
    if not quick:
        yield Figure("The weekly metric, 50 million rows", compare(10 * usual, example, EXAMPLE), "")
