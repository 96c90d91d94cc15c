"""Days, and windows of them."""

from collections.abc import Iterable
from datetime import UTC, date, datetime, timedelta
from typing import NamedTuple

from martlet.core.errors import InputError


class Window(NamedTuple):
    """From `start` to `end`, both included."""

    start: date
    end: date

    def days(self) -> list[date]:
        return [self.start + timedelta(n) for n in range((self.end - self.start).days + 1)]

    def __str__(self) -> str:
        return "all dates" if self == ALL_TIME else f"{self.start} to {self.end}"


# Well inside what both engines can add days to.
ALL_TIME = Window(date(1960, 1, 1), date(2159, 12, 31))


def windows_of(days: Iterable[date], most: int | None = None) -> list[Window]:
    """Runs of consecutive days. Past `most` runs, the smallest gaps are closed.

    >>> [str(w) for w in windows_of([date(2026, 1, n) for n in (1, 2, 4, 9)], most=2)]
    ['2026-01-01 to 2026-01-04', '2026-01-09 to 2026-01-09']
    """
    ordered = sorted(set(days))
    if not ordered:
        return []
    breaks = [n for n in range(1, len(ordered)) if (ordered[n] - ordered[n - 1]).days > 1]
    if most is not None:
        breaks = sorted(sorted(breaks, key=lambda n: ordered[n - 1] - ordered[n])[: most - 1])
    return [Window(ordered[a], ordered[b - 1]) for a, b in zip([0, *breaks], [*breaks, 0], strict=True)]


def naive_utc(moment: datetime) -> datetime:
    """As DuckDB holds a TIMESTAMP. One without a zone is in UTC already."""
    return moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment


def parse_day(value: date | str, what: str) -> date:
    """A day as people type it, year first.

    >>> parse_day("2026/3/1", "start")
    datetime.date(2026, 3, 1)
    """
    if isinstance(value, date):
        return value.date() if isinstance(value, datetime) else value
    text = value.strip().replace("/", "-").replace(".", "-")
    try:
        return datetime.strptime(text, "%Y%m%d" if len(text) == 8 and text.isdigit() else "%Y-%m-%d").date()
    except ValueError:
        raise InputError(f'{what}: "{value}" is not a date. Write it as YYYY-MM-DD.') from None


def window_between(start: date | str | None, end: date | str | None) -> Window:
    """A user's date range; either end may be open."""
    window = Window(
        ALL_TIME.start if start is None else parse_day(start, "The start date"),
        ALL_TIME.end if end is None else parse_day(end, "The end date"),
    )
    if start is None and window.end < window.start:
        raise InputError(f"The end date {window.end} is before {window.start.year}. Check the year.")
    if end is None and window.start > window.end:
        raise InputError(f"The start date {window.start} is after {window.end.year}. Check the year.")
    if window.start > window.end:
        raise InputError(f"The start date {window.start} is after the end date {window.end}. Swap them.")
    return window
