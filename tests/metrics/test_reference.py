"""The compiler against a plain row-by-row calculation, on random rows and requests."""

import calendar
import itertools
import random
import statistics
from datetime import date, timedelta
from typing import get_args

import pytest

from martlet.metrics import request as requests
from martlet.metrics.catalog import Catalog
from martlet.metrics.compiler import compile_request
from martlet.metrics.settings import GRAINS, MetricsSettings, Weekday
from tests.metrics.engines import assert_same_rows, engine, source
from tests.metrics.shop import COLUMNS, base, derived, only

AGGREGATES = {"sum": sum, "min": min, "max": max, "average": statistics.fmean, "median": statistics.median}
DAY = timedelta(1)


def aggregate(method, values):
    values = [value for value in values if value is not None]
    if method.startswith("count"):
        return len(set(values) if method == "count_distinct" else values)
    return AGGREGATES[method](values) if values else None


def bucket_of(day, grain, week_start):
    starts = {
        "day": lambda: True,
        "week": lambda: day.weekday() == week_start,
        "month": lambda: day.day == 1,
        "quarter": lambda: day.day == 1 and day.month % 3 == 1,
        "year": lambda: (day.month, day.day) == (1, 1),
    }
    while not starts[grain]():
        day -= DAY
    return day


def earlier(day, count, period):
    if period in ("day", "week"):
        return day - DAY * count * (7 if period == "week" else 1)
    year, month = divmod(day.year * 12 + day.month - 1 - count, 12)
    return date(year, month + 1, min(day.day, calendar.monthrange(year, month + 1)[1]))


class Scenario:
    def __init__(self, seed):
        chance = random.Random(seed)
        pick = chance.choice
        self.grain, self.week_start = pick(["week", "week", "month", *GRAINS]), chance.randrange(7)

        def day():
            return date(2023, 12, 10) + DAY * chance.randrange(25 if self.grain == "day" else 130)

        self.rows = [
            (
                n,
                day(),
                pick(["FR", "JP", None]),
                pick([1, 2]),
                pick([None, 0, -3, 4, 7, 20]),
                pick(["a", "b"]),
            )
            for n in range(pick([0, 1, 8, 25, 25]))
        ]
        self.early = chance.random() < 0.3
        self.dimensions = chance.sample(["country", "customer_id"], pick([0, 1, 2]))
        self.start, self.end = (pick([None, None, bound]) for bound in sorted([day(), day()]))
        self.metrics = []
        for n in range(1 if self.early else pick([1, 2, 3])):
            method = pick([*AGGREGATES, "count", "count", "count_distinct"])
            metric = base(f"m{n}", method, dimensions=["country", "customer_id"])
            metric["config"] = {"treat_null_values_as_zero": self.early or chance.random() < 0.7}
            metric["filters"] = pick([[], only("a"), only("b")])
            if chance.random() < 0.3:
                metric["window"] = {"count": pick([1, 2, 9]), "period": pick(["day", "week", "month"])}
            self.metrics.append(metric)
        allowed = ["min", "max"]
        if self.metrics[0]["calculation_method"] not in ("average", "median"):
            allowed += ["sum", "average", "average"]
        choices = [
            {"calculation": "prior", "interval": pick([1, 3])},
            {"calculation": "rolling", "aggregate": pick(allowed), "interval": pick([1, 2, 5])},
            {
                "calculation": "period_over_period",
                "comparison_strategy": pick(["ratio", "difference"]),
                "interval": 2,
            },
            {
                "calculation": "period_to_date",
                "aggregate": pick(allowed),
                "period": pick(GRAINS[GRAINS.index(self.grain) :]),
            },
        ]
        self.calcs = [calc | {"metric_list": "m0"} for calc in chance.sample(choices, pick([0, 1, 3]))]

    def sql(self, dialect):
        asked = (self.grain, self.dimensions, self.calcs, self.start, self.end)
        last = self.metrics[-1]["name"]
        ratio = derived("ratio", f"[m0] / [{last}] + 1", dimensions=["country", "customer_id"])
        names = [metric["name"] for metric in self.metrics]
        request = (
            requests.metric("m0", *asked) if self.early else requests.calculate([*names, "ratio"], *asked)
        )
        settings = MetricsSettings(week_start=get_args(Weekday)[self.week_start])
        catalog = Catalog.from_yaml({"metrics": [*self.metrics, ratio]})
        return compile_request(request, catalog, dialect, source, settings).sql

    def bucket(self, day, grain=None):
        return bucket_of(day, grain or self.grain, self.week_start)

    def buckets(self, first, last):
        days = (first + DAY * n for n in range((last - first).days + 1))
        return sorted({self.bucket(day) for day in days})

    def values(self, metric):
        found = {}
        for row in (dict(zip(COLUMNS, row, strict=True)) for row in self.rows):
            day, window = row["ordered_on"], metric.get("window")
            if metric["filters"] not in ([], only(row["status"])) or day > (self.end or date.max):
                continue
            if window:
                first = self.bucket(self.start) if self.start else date.min
                near = self.buckets(day, min(day + DAY * 290, self.end or date.max))
                reached = [b for b in near if b >= first and earlier(b, **window) < day <= b]
            else:
                reached = [self.bucket(day)] if day >= (self.start or date.min) else []
            for bucket in reached:
                found.setdefault((bucket, *(row[name] for name in self.dimensions)), []).append(row["amount"])
        return {key: aggregate(metric["calculation_method"], values) for key, values in found.items()}

    def calculated(self, calc, buckets, values):
        """For the last of `buckets`."""
        zero, value = self.metrics[0]["config"]["treat_null_values_as_zero"], values[-1]
        if calc["calculation"] == "rolling":
            return aggregate(calc["aggregate"], values[-calc["interval"] :])
        if calc["calculation"] == "period_to_date":
            start = self.bucket(buckets[-1], calc["period"])
            return aggregate(
                calc["aggregate"], [v for b, v in zip(buckets, values, strict=True) if b >= start]
            )
        prior = values[-1 - calc["interval"]] if len(values) > calc["interval"] else None
        if calc["calculation"] == "prior":
            return prior
        if not zero and None in (value, prior):
            return None
        if calc["comparison_strategy"] == "difference":
            return (value or 0) - (prior or 0)
        return (value or 0) / prior if prior else 0 if zero and not self.early else None

    def expected(self):
        values = [self.values(metric) for metric in self.metrics]
        keys = set().union(*values)
        if keys and (self.calcs or self.early):
            days, combinations = [key[0] for key in keys], {key[1:] for key in keys}
            if self.early:
                combinations = list(itertools.product(*map(set, zip(*combinations, strict=True))))
            buckets = self.buckets(self.bucket(self.start or min(days)), self.end or max(days))
            keys = {(bucket, *combination) for bucket in buckets for combination in combinations}
            if self.early and not self.start:
                buckets = self.buckets(min(days) - DAY * (2200 if self.grain == "year" else 550), buckets[-1])

        def filled(n, key):
            value = values[n].get(key)
            return 0 if value is None and self.metrics[n]["config"]["treat_null_values_as_zero"] else value

        unfilled = self.early and not self.metrics[0]["calculation_method"].startswith("count")
        periods = [c["period"] for c in self.calcs if c.get("period", self.grain) != self.grain]
        for key in keys:
            shown = [filled(n, key) for n in range(len(values))]
            past = [bucket for bucket in buckets if bucket <= key[0]] if self.calcs else []
            seen = [values[0].get((b, *key[1:])) if unfilled else filled(0, (b, *key[1:])) for b in past]
            calculated = [self.calculated(calc, past, seen) for calc in self.calcs]
            if self.early:
                yield (*key, *shown, *calculated)
            else:
                ratio = shown[0] / shown[-1] + 1 if shown[0] is not None and shown[-1] else None
                yield (
                    key[0],
                    *(self.bucket(key[0], p) for p in periods),
                    *key[1:],
                    *shown,
                    ratio,
                    *calculated,
                )


@pytest.mark.parametrize(
    ("dialect", "seed"),
    [
        pytest.param(dialect, seed, marks=() if seed in seeds[:15] else pytest.mark.slow)
        for dialect, seeds in (
            ("duckdb", range(50)),
            ("postgres", range(50, 100)),
            ("bigquery", range(100, 125)),
        )
        for seed in seeds
    ],
)
def test_the_sql_agrees_with_a_row_by_row_calculation(dialect, seed, request):
    scenario = Scenario(seed)
    with engine(dialect, {"orders": (COLUMNS, scenario.rows)}, request) as execute:
        assert_same_rows(execute(scenario.sql(dialect))[1], scenario.expected())
