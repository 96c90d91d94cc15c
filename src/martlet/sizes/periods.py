"""Periods of time as partition ids spell them, and the period that a run is filed under."""

import re
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from martlet.core.dates import ALL_TIME
from martlet.core.errors import InputError

_DIGITS = {"year": 4, "month": 6, "day": 8, "hour": 10}
# The words of scala.concurrent.duration.Duration.
_SECONDS = {
    word: seconds
    for words, seconds in (
        ("d day days", 86400),
        ("h hr hrs hour hours", 3600),
        ("m min mins minute minutes", 60),
        ("s sec secs second seconds", 1),
        ("ms milli millis millisecond milliseconds", 1e-3),
        ("µs micro micros microsecond microseconds", 1e-6),
        ("ns nano nanos nanosecond nanoseconds", 1e-9),
    )
    for word in words.split()
}


def period_id(moment: datetime, digits: int) -> str:
    return f"{moment.year:04}{moment:%m%d%H}"[:digits]


def period_start(period: str) -> datetime:
    """
    >>> period_start("202103")
    datetime.datetime(2021, 3, 1, 0, 0)
    """
    full = period + "010100"[len(period) - 4 :]
    return datetime(int(full[:4]), int(full[4:6]), int(full[6:8]), int(full[8:]))


def period_end(period: str) -> datetime:
    """The start of the next period."""
    longest = {4: timedelta(366), 6: timedelta(31), 8: timedelta(1), 10: timedelta(hours=1)}[len(period)]
    return period_start(period_id(period_start(period) + longest, len(period)))


def _duration(text: str) -> timedelta:
    match = re.fullmatch(r"\s*([+-]?\d{1,18}(?:\.\d+)?)\s*(\w+)\s*", text.lower())
    if not match or match[2] not in _SECONDS or abs(float(match[1]) * _SECONDS[match[2]]) > 1e10:
        raise InputError(f'--offset: "{text}" is not a usable duration. Write it like 1hour, 90min or 1d.')
    return timedelta(seconds=float(match[1]) * _SECONDS[match[2]])


def _partition_start(text: str) -> tuple[datetime, int]:
    spelled = re.fullmatch(r"\d{4}([-/]\d\d){1,2}([T ]\d\d)?", text.strip())
    period = re.sub(r"\D", "", text) if spelled else text.strip()
    try:
        if not period.isdecimal() or len(period) not in _DIGITS.values():
            raise ValueError
        start = period_start(period)
    except ValueError:
        raise InputError(f'--pt: "{text}" is not yyyy, yyyyMM, yyyyMMdd or yyyyMMddHH.') from None
    if not ALL_TIME.start <= start.date() <= ALL_TIME.end:
        raise InputError(f"--pt: {text} is outside 1960 to 2159, where BigQuery has no partitions.")
    return start, len(period)


@dataclass(frozen=True)
class Run:
    """`prefix` limits the partitions of tables that are partitioned by time."""

    measured_at: datetime
    job_partition: datetime
    frequency: str = "day"
    prefix: str | None = None

    @classmethod
    def of(cls, now: datetime, partition: str | None, offset: str | None, frequency: str) -> Run:
        """
        >>> Run.of(datetime(2026, 1, 1), "202101", "1hour", "day").prefix
        '202012'
        """
        if (frequency := frequency.lower()) not in _DIGITS:
            raise InputError(f'--jf: "{frequency}" is not year, month, day or hour.')
        shift = timedelta() if offset is None else _duration(offset)
        start, prefix = now, None
        if partition is not None:
            start, digits = _partition_start(partition)
            prefix = period_id(start - shift, digits)
        return cls(now, period_start(period_id(start, _DIGITS[frequency])), frequency, prefix)

    def stamp(self, *, whole: bool) -> dict[str, Any]:
        """The columns that all of a table's rows share."""
        return {
            "job_partition": self.job_partition,
            "partition_filter": None if whole else self.prefix,
            "measured_at": self.measured_at,
            "size_date": (self.measured_at if whole else self.job_partition).date(),
        }
