"""Makes up jobs whose bytes, slots and time fit the columns that they read."""

import random
from collections.abc import Mapping, Sequence
from datetime import date, datetime, time, timedelta
from typing import Any

from martlet.demo.company import GIB, LAST_DAY, PROJECT, TABLES
from martlet.demo.entries import Job


class Scans:
    """The same `day` and `purpose` always give the same jobs."""

    def __init__(self, day: date, purpose: str) -> None:
        self.day = day
        self.random = random.Random(f"{day} {purpose}")
        self._growth = 1 + (day - LAST_DAY).days / 600

    def new_id(self) -> str:
        return f"{self.random.getrandbits(96):024x}"

    def at(self, hour: float) -> datetime:
        return datetime.combine(self.day, time()) + timedelta(hours=hour)

    def office_hour(self) -> datetime:
        return self.at(self.random.triangular(7, 20, 11))

    def job(
        self,
        caller: tuple[str, str],
        start: datetime,
        reads: Mapping[str, Sequence[str]],
        part: float = 1,
        **more: Any,
    ) -> Job:
        """A job that scans `part` of some columns. A view stands for its parent's columns of those names."""
        tables, views = {}, []
        for name, columns in reads.items():
            table = TABLES[name]
            if table.materialized == "view":
                views.append(table.full_name)
                table = TABLES[table.parents[0]]
            tables[table.name] = columns
        gib = sum(TABLES[name].columns[column] for name, columns in tables.items() for column in columns)
        gib *= part * self._growth * self.random.uniform(0.97, 1.03)
        facts: dict[str, Any] = {
            "project": PROJECT,
            "job_id": f"job_{self.new_id()}",
            "seconds": 0.6 + gib**0.7 * self.random.uniform(0.9, 1.15),
            "processed_bytes": int(gib * GIB),
            "slot_ms": int(gib * self.random.uniform(220_000, 330_000)),
            "reads": {TABLES[name].full_name: columns for name, columns in tables.items()},
            "views": views,
        }
        return Job(start=start, principal=caller[0], agent=caller[1], **facts | more)
