"""Works out which models, and which of their dates, a change reaches."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import date, timedelta

from martlet.core.dates import ALL_TIME, Window, windows_of
from martlet.runner.mart import Mart
from martlet.runner.model import Model

# Scattered dates are merged into this many windows at most, which bounds the length of a script.
_MOST_WINDOWS = 6


@dataclass(frozen=True)
class Step:
    """`windows` is None when the model is made anew."""

    model: Model
    windows: list[Window] | None


def plan(mart: Mart, changed: Mapping[str, Collection[date]], stale: Collection[str]) -> list[Step]:
    """Steps in order. `changed` has the dates of each history table; `stale` models are made anew."""
    reached: dict[str, list[Window] | None] = {
        name: windows_of(days) for name, days in changed.items() if days
    }
    steps = []
    for name, inputs in mart.inputs.items():
        model = mart.models[name]
        sources = [reached[source] for source in inputs if source in reached]
        if model.kind == "history" or not (sources or name in stale):
            continue
        remade = name in stale or None in sources
        if remade or model.kind == "table":
            reached[name] = None
        else:
            reached[name] = _widen([window for windows in sources for window in windows or ()], model)
        if remade or model.kind != "view":
            steps.append(Step(model, reached[name]))
    return steps


def _widen(windows: list[Window], model: Model) -> list[Window]:
    def shifted(day: date, days: int) -> date:
        return day + timedelta(max((ALL_TIME.start - day).days, min(days, (ALL_TIME.end - day).days)))

    wide = [
        Window(shifted(w.start, -model.lookahead_days), shifted(w.end, model.lookback_days)) for w in windows
    ]
    return windows_of((day for window in wide for day in window.days()), _MOST_WINDOWS)


def slices(
    window: Window,
    model: Model,
    rows_by_day: Mapping[date, int],
    most_rows: int | None,
    most_days: int | None,
) -> list[Window]:
    """Cut a window so that one statement takes on no more rows or partitions than the engine should."""
    # Each slice reads its margins again, so slices much thinner than the margins would waste the work.
    fewest_days = 0 if model.weighed_by else 4 * (model.lookback_days + model.lookahead_days)
    starts, first, rows = [window.start], None, 0
    for day in sorted(day for day in rows_by_day if window.start <= day <= window.end):
        first = first or day
        too_many_rows = most_rows and rows and rows + rows_by_day[day] > most_rows
        if too_many_rows and (day - first).days >= fewest_days:
            starts.append(day)
            first, rows = day, 0
        while most_days and (day - first).days >= most_days:
            first += timedelta(most_days)
            starts.append(first)
        rows += rows_by_day[day]
    ends = [start - timedelta(1) for start in starts[1:]]
    return [Window(*bounds) for bounds in zip(starts, [*ends, window.end], strict=True)]
