"""Aggregates base metrics to one row for each bucket and combination of dimensions that has data."""

from collections.abc import Hashable, Sequence

from sqlglot import exp

from martlet.core.errors import InputError
from martlet.metrics import trees as t
from martlet.metrics.calendars import BuiltInCalendar, Calendar
from martlet.metrics.definitions import Dimension, Join, Metric, Ref, Window
from martlet.metrics.extensions import STANDARD_AGGREGATIONS
from martlet.metrics.filters import condition
from martlet.metrics.statement import BUCKET, DAY, Statement
from martlet.metrics.translation import adopted
from martlet.metrics.trees import PREFIX, Node, column, sql

# These refuse to compare a number with text.
_STRICTLY_TYPED = ("bigquery", "postgres")
# How a window's value follows from those of its days.
_FROM_DAYS = {
    "count": ("COUNT(:x)", "SUM(:x)"),
    "sum": ("SUM(:x)", "SUM(:x)"),
    "min": ("MIN(:x)", "MIN(:x)"),
    "max": ("MAX(:x)", "MAX(:x)"),
    "average": ("SUM(:x)", "CAST(SUM(:x) AS DOUBLE) / NULLIF(SUM(:n), 0)"),
}


def scans(statement: Statement, calendar: Calendar) -> list[Scan]:
    """Metrics that read the same rows share a scan."""
    groups: dict[Hashable, list[Metric]] = {}
    for metric in statement.plan.aggregated:
        # Redshift cannot sort for a median beside any other sorted or distinct aggregate.
        alone = (metric.window and not _adds_up(statement, metric)) or (
            metric.method == "median" and statement.engine.dialect == "redshift"
        )
        rows = (metric.model, metric.timestamp, metric.filters, metric.dimension_filters, metric.dialect)
        needed = tuple(statement.plan.needed_dimensions(metric).items())
        key = (rows, needed, metric.window, metric.latest_by, metric.name if alone else None)
        groups.setdefault(key, []).append(metric)
    return [Scan(statement, calendar, metrics) for metrics in groups.values()]


def _is_standard(statement: Statement, metric: Metric) -> bool:
    return statement.plan.extensions.aggregations[metric.method] is STANDARD_AGGREGATIONS.get(metric.method)


def _adds_up(statement: Statement, metric: Metric) -> bool:
    return metric.method in _FROM_DAYS and _is_standard(statement, metric)


def _read(statement: Statement, metric: Metric, text: str) -> Node:
    tree = t.read_sql(text, metric.dialect or statement.sql_dialect, str(metric))
    if t.aggregates(tree):
        raise InputError(f"{metric}: {text!r} aggregates. Write it for one row; the method aggregates it.")
    return adopted(tree, statement.engine)


class Scan:
    def __init__(self, statement: Statement, calendar: Calendar, metrics: Sequence[Metric]) -> None:
        self.metrics = metrics
        self._statement, self._calendar, self._plan = statement, calendar, statement.plan
        self._first = metrics[0]
        self._values = {metric.name: f"{PREFIX}value_{n}" for n, metric in enumerate(metrics, 1)}
        self._keys = [*([BUCKET] if self._plan.grain else []), *self._plan.dimensions]
        self._dimensions = self._plan.needed_dimensions(self._first)
        self._dated = bool(self._plan.grain or self._plan.calendar or self._first.latest_by is not None)
        self._latest = [f"{PREFIX}snapshot_{n}" for n, _ in enumerate(self._first.latest_by or (), 1)]
        self._joins = list(dict.fromkeys(d.join for d in self._dimensions.values() if d.join))

    def write(self) -> str:
        rows = self._placed(self._rows())
        if self._first.latest_by is not None:
            rows = self._last_snapshots(rows)
        # Only now, or a filter would bring back a snapshot that a later one has replaced.
        rows = self._kept(rows)
        if self._first.window:
            return self._windowed(rows, self._first.window)
        return self._totals(rows, [self._aggregate(metric) for metric in self.metrics])

    def _read(self, text: str) -> Node:
        return _read(self._statement, self._first, text)

    def _dimension(self, dimension: Dimension) -> Node:
        return self._read(dimension.sql) if dimension.sql else column(dimension.column)

    def _key_names(self, join: Join) -> list[str]:
        return [f"{PREFIX}key_{self._joins.index(join)}_{n}" for n, _ in enumerate(join.keys)]

    def _rows(self) -> str:
        """The only place where the model's columns are in scope, so none of them can clash with ours."""
        first, statement = self._first, self._statement
        assert first.model is not None
        listed = {name: self._dimension(d) for name, d in self._dimensions.items() if not d.join}
        for join in self._joins:
            listed |= zip(self._key_names(join), map(self._read, join.foreign_keys), strict=True)
        listed |= zip(self._latest, t.columns(first.latest_by or ()), strict=True)
        for metric in self.metrics:
            text = "1" if metric.expression in (None, "*") else str(metric.expression)
            listed[self._values[metric.name]] = _read(statement, metric, text)
        where = [self._read(text) for text in first.filters]
        timed = self._dated or statement.start or statement.end
        time = self._read(first.timestamp) if first.timestamp and timed else None
        source = statement.source(first.model, [*listed.values(), *where, *([time] if time else [])])
        usage = statement.usage[first.model]
        usage.landmarks.update([first.timestamp] if first.timestamp else [])
        methods = {self._values[metric.name]: metric.method for metric in self.metrics}
        for name, value in listed.items():
            if isinstance(value, exp.Column) and methods.get(name) in ("sum", "average", "median"):
                usage.numbers.add(value.name)
            elif isinstance(value, exp.Column) and methods.get(name) in (None, "count_distinct"):
                usage.labels.add(value.name)
        if time:
            usage.times.update([time.name] if isinstance(time, exp.Column) else [])
            day = statement.engine.day_of(time)
            where += self._within_dates(day)
            listed = {DAY: day, **listed} if self._dated else listed
        return statement.add(
            "rows", t.select([t.named(v, name) for name, v in listed.items()], source, where=where)
        )

    def _within_dates(self, day: Node) -> list[Node]:
        start, end, window = self._statement.start, self._statement.end, self._first.window
        where = [sql(":day <= :end", day=day, end=end)] if end else []
        if start and not window:
            where.append(sql(":day >= :start", day=day, start=start))
        elif start and window and isinstance(self._calendar, BuiltInCalendar):
            edge = self._statement.engine.add(
                self._calendar.first_bucket(start), -window.length, window.period
            )
            where.append(sql(":day > :edge", day=day, edge=edge))
        return where

    def _placed(self, rows: str) -> str:
        """The rows with their buckets and with the dimensions of other tables."""
        listed, joins = self._calendar.of_rows(rows) if self._dated else ({}, [])
        listed |= {name: column(name, rows) for name, d in self._dimensions.items() if not d.join}
        for join in self._joins:
            keys = dict(zip(self._key_names(join), map(self._read, join.keys), strict=True))
            values = {name: self._dimension(d) for name, d in self._dimensions.items() if d.join == join}
            loose = self._statement.engine.dialect not in _STRICTLY_TYPED
            # Seeking reads the rows a second time, which the check spares.
            seeking = rows if loose and not self._statement.checked else None
            lookup = self._statement.lookup("lookup", join.model, keys, values, seeking)
            if loose and not seeking:
                self._check_one_match(join)
            joins.append(t.join(lookup, t.equal(keys, rows, lookup), "LEFT"))
            listed |= {name: column(name, lookup) for name in values}
        if self._dated:
            listed[DAY] = column(DAY, rows)
        if self._first.window or self._plan.gap_free:
            # Other results show rows without a bucket, under NULL.
            placing = DAY if self._first.window else BUCKET
            listed[placing] = self._calendar.if_covered(rows, listed[placing])
        carried = [*self._latest, *self._values.values()]
        placed = [*(t.named(node, name) for name, node in listed.items()), *t.columns(carried, rows)]
        return self._statement.add("placed", t.select(placed, rows, joins=joins))

    def _check_one_match(self, join: Join) -> None:
        """DuckDB casts to compare, so 7 equals both '7' and '007'. Where types agree, this reads no row."""
        statement, names = self._statement, self._key_names(join)
        assert self._first.model is not None

        def distinct(model: Ref, keys: Sequence[str], alias: str) -> Node:
            trees = list(map(self._read, keys))
            source = statement.source(model, trees)
            return t.aliased(
                t.select(list(map(t.named, trees, names, strict=True)), source, distinct=True), alias
            )

        pairs = [{"a": column(name, "many"), "b": column(name, "one")} for name in names]
        same = t.all_of(t.equal(names, "many", "one"))
        matches = t.select(
            t.columns(names, "many"),
            distinct(self._first.model, join.foreign_keys, "many"),
            joins=[exp.Join(this=distinct(join.model, join.keys, "one"), on=same)],
            where=[exp.or_(*(sql("TYPEOF(:a) <> TYPEOF(:b)", **pair) for pair in pairs))],
        )
        statement.check(
            matches.group_by(*t.columns(names, "many")).having("COUNT(*) > 1"),
            f"{join.model} has several keys that equal {{}}, such as 7 and 007, so it cannot be joined. "
            "Spell the keys alike in both tables, or cast both to text.",
        )

    def _kept(self, rows: str) -> str:
        where = [self._read(text) for text in self._first.dimension_filters]
        for node in (node for tree in where for node in t.own_columns(tree)):
            # Spelled as its column is: to PostgreSQL, a bare `user` is whoever logged in.
            node.set("this", t.name(node.name))
        engine = self._statement.engine
        where += [condition(column(name), given, engine) for name, given in self._plan.input_filters]
        return self._statement.add("kept", t.select([exp.Star()], rows, where=where)) if where else rows

    def _aggregate(self, metric: Metric) -> Node:
        build = self._plan.extensions.aggregations[metric.method].build
        return build(column(self._values[metric.name]), self._statement.engine)

    def _totals(self, rows: str, values: Sequence[Node]) -> str:
        named = [t.named(value, metric.name) for metric, value in zip(self.metrics, values, strict=True)]
        return self._statement.add(
            "totals", t.select([*t.columns(self._keys), *named], rows, group=self._keys)
        )

    def _last_snapshots(self, rows: str) -> str:
        apart = [*([BUCKET] if self._plan.grain else []), *self._plan.calendar_dimensions, *self._latest]
        last = t.named(
            exp.Window(this=sql(f"MAX({DAY})"), partition_by=t.columns(apart)), f"{PREFIX}last_day"
        )
        marked = t.aliased(t.select([exp.Star(), last], rows), f"{PREFIX}marked")
        return self._statement.add(
            "latest", t.select([exp.Star()], marked, where=[sql(f"{DAY} = {PREFIX}last_day")])
        )

    def _windowed(self, rows: str, window: Window) -> str:
        """Rows shrink to days where they can. Only distinct days are matched to buckets by range."""
        keys, values = [DAY, *self._plan.dimensions], list(self._values.values())
        totals = [self._aggregate(metric) for metric in self.metrics]
        if _adds_up(self._statement, self._first):
            daily, totals = {}, []
            for metric in self.metrics:
                value, (of_day, of_window) = self._values[metric.name], _FROM_DAYS[metric.method]
                daily[value] = sql(of_day, x=column(value))
                if metric.method == "average":
                    daily[f"{value}_count"] = sql("COUNT(:x)", x=column(value))
                totals.append(sql(of_window, x=column(value), n=column(f"{value}_count")))
            values = list(daily)
            listed = [*t.columns(keys), *(t.named(node, name) for name, node in daily.items())]
            rows = self._statement.add("days", t.select(listed, rows, group=keys))
        elif self._first.method == "count_distinct" and _is_standard(self._statement, self._first):
            rows = self._statement.add("days", t.select(t.columns([*keys, *values]), rows, distinct=True))
        reach = self._reach(rows, window)
        spread = t.select(
            [column(BUCKET, reach), *t.columns([*self._plan.dimensions, *values], rows)],
            rows,
            joins=[t.join(reach, t.equal([DAY], rows, reach))],
        )
        return self._totals(self._statement.add("windows", spread), totals)

    def _least_series(self, rows: str, window: Window, first: Node, end: Node) -> Node:
        """For the guard: each combination of dimensions fills at least one window's share of the span."""
        if not self._plan.dimensions:
            return t.number(1)
        engine = self._statement.engine
        seen = self._statement.add("seen", t.select(t.columns(self._plan.dimensions), rows, distinct=True))
        share = sql(
            "LEAST(1, :window / (ABS(:span) + 1)) * :seen",
            window=engine.most_steps(end, engine.add(end, window.length, window.period), "day"),
            span=engine.most_steps(first, end, "day"),
            seen=t.scalar(sql("COUNT(*)"), seen),
        )
        return t.with_safe_division(share)

    def _reach(self, rows: str, window: Window) -> str:
        """Each day with data, and each bucket whose window holds it."""
        statement, engine = self._statement, self._statement.engine
        days = statement.add("dates", t.select([column(DAY)], rows, distinct=True))
        first = self._calendar.first_bucket(statement.start or t.scalar(sql(f"MIN({DAY})"), days))
        last = engine.add(sql(f"MAX({DAY})"), window.length, window.period)
        if statement.end:
            last = sql("CASE WHEN :last > :end THEN :end ELSE :last END", last=last, end=statement.end)
        end = column(f"{PREFIX}end")
        ends = statement.add("last_day", t.select([t.named(last, end.name)], days))
        span = self._calendar.span(first, end, ends, self._least_series(rows, window, first, end))
        edge = engine.add(column(BUCKET), -window.length, window.period)
        pairs = t.select(
            [column(DAY), column(BUCKET)],
            days,
            joins=[t.join(self._calendar.buckets(span, lead_in=False))],
            where=[sql(f"{DAY} <= {BUCKET} AND {DAY} > :edge", edge=edge)],
            distinct=True,
        )
        return statement.add("reach", pairs)
