"""What the shop runs on BigQuery in a day."""

from collections.abc import Iterator
from datetime import date
from typing import Any

from martlet.demo import company, dbt_jobs
from martlet.demo.company import ANALYSTS, BROWSER, CALENDAR, NOTEBOOK, TABLES, ShopTable
from martlet.demo.entries import Job, job_entry, read_entries
from martlet.demo.scans import Scans

SPIKE_DAY = CALENDAR[71]
_WEEKDAY_LOAD = (1.15, 1.1, 1.0, 1.0, 0.85, 0.2, 0.25)
_MARTS = [
    TABLES[f"marts.{name}"]
    for name in (
        "fct_orders",
        "fct_sessions",
        "dim_customers",
        "dim_products",
        "attribution",
        "returns_overview",
    )
]
_EVENTS, _SESSIONS = TABLES["staging.stg_events"], TABLES["marts.fct_sessions"]
_ERRORS = ("Unrecognized name: revenu at [2:3]", "Syntax error: Unexpected FROM")


class Day(Scans):
    """`traffic` multiplies the number of dashboard and ad hoc queries."""

    def __init__(self, day: date, traffic: float = 1) -> None:
        super().__init__(day, "queries")
        self._load = _WEEKDAY_LOAD[day.weekday()] * traffic

    def entries(self) -> Iterator[dict[str, Any]]:
        for job in self.jobs():
            yield from read_entries(job)
            yield job_entry(job)
        features = TABLES["marts.churn_features"]
        session = self.job(company.TRAINER, self.at(3), {features.name: list(features.columns)})
        yield from read_entries(session, "CREATE_READ_SESSION")

    def jobs(self) -> Iterator[Job]:
        yield from self._loads()
        for run in range(dbt_jobs.RUNS_A_DAY):
            for step in dbt_jobs.steps(self.day, run):
                yield from (*step.children, step.job)
        yield from self._dashboards()
        yield from self._ad_hoc()
        yield from self._syncs()
        yield from self._status_page()
        yield from self._scoring()
        yield from self._notebooks()

    def _loads(self) -> Iterator[Job]:
        for table in TABLES.values():
            for hour in (0.2, 6.2, 12.2, 18.2) if not table.parents else ():
                load: dict[str, Any] = {"is_load": True, "destination": table.full_name, "slot_ms": 9000}
                yield self.job(company.FIVETRAN, self.at(hour), {}, **load)

    def _select(self, table: ShopTable) -> tuple[str, dict[str, list[str]]]:
        grouped, measured = self.random.sample(list(table.columns), 2)
        aggregate = self.random.choice(("COUNT(DISTINCT {})", "MIN({})", "MAX({})")).format(measured)
        query = (
            f"SELECT\n  {grouped},\n  {aggregate} AS total\nFROM `{table.full_name}`\n"
            f"WHERE CAST({measured} AS STRING) != '{self.random.getrandbits(20):x}'\n"
            f"GROUP BY {grouped}\nORDER BY total DESC\nLIMIT {self.random.choice((100, 500, 5000))}"
        )
        return query, {table.name: [grouped, measured]}

    def _dashboards(self) -> Iterator[Job]:
        for _ in range(round(110 * self._load)):
            query, reads = self._select(self.random.choice(_MARTS))
            cached = self.random.random() < 0.25
            yield self.job(
                company.LOOKER,
                self.office_hour(),
                {} if cached else reads,
                query=query,
                cache_hit=cached,
                project=company.BI_PROJECT,
                reservation=f"projects/{company.BI_PROJECT}/locations/US/reservations/dashboards",
                labels={"team": self.random.choice(("finance", "growth", "growth", "product"))},
            )

    def _ad_hoc(self) -> Iterator[Job]:
        for _ in range(round(45 * self._load)):
            person = ANALYSTS[min(self.random.randrange(len(ANALYSTS)) for _ in range(2))]
            caller, start = (person, NOTEBOOK if self.random.random() < 0.2 else BROWSER), self.office_hour()
            table = self.random.choice([*_MARTS, *_MARTS, TABLES["raw.orders"], _EVENTS])
            query, reads = self._select(table)
            luck = self.random.random()
            if luck < 0.07:
                error = (3, self.random.choice(_ERRORS))
                yield self.job(caller, start, {}, query=query, statement_type=None, error=error)
            elif luck < 0.085:
                # Waste: LIMIT saves nothing.
                query = f"SELECT * FROM `{_EVENTS.full_name}` LIMIT {self.random.choice((10, 100))}"
                yield self.job(caller, start, {_EVENTS.name: list(_EVENTS.columns)}, query=query)
            else:
                labels = {"sheets_trigger": "user"} if luck > 0.92 else {}
                yield self.job(
                    caller, start, reads, 0.2 if table is _EVENTS else 1, query=query, labels=labels
                )

    def _syncs(self) -> Iterator[Job]:
        for hour in range(0, 24, 3):
            # The second sends a raw table to another system, which the threat score weighs fivefold.
            for name in ("marts.dim_customers", "raw.customers"):
                columns = list(TABLES[name].columns)[:3]
                query = f"SELECT {', '.join(columns)} FROM `{TABLES[name].full_name}`"
                yield self.job(company.HIGHTOUCH, self.at(hour + 0.8), {name: columns}, query=query)
        scheduled = {"data_source_id": "scheduled_query"}
        for name in ("marts.attribution", "marts.product_affinity"):
            query, reads = self._select(TABLES[name])
            yield self.job(company.SCHEDULER, self.at(5), reads, query=query, labels=scheduled)
        if self.day.day == 2:
            exported = TABLES["marts.tax_report"].full_name
            yield self.job((ANALYSTS[6], BROWSER), self.at(9), {}, statement_type=None, exported=exported)

    def _status_page(self) -> Iterator[Job]:
        """Waste: a new literal defeats the cache every hour. Its other query is cached, and is no waste."""
        for hour in range(24):
            start = self.at(hour + 0.05)
            query = (
                f"SELECT channel, COUNT(*) AS sessions FROM `{_SESSIONS.full_name}` "
                f"WHERE started_at < '{start}' GROUP BY channel"
            )
            yield self.job(
                company.STATUS_PAGE, start, {_SESSIONS.name: ["channel", "started_at"]}, query=query
            )
            query = f"SELECT COUNT(DISTINCT campaign) FROM `{TABLES['marts.attribution'].full_name}`"
            cached = hour not in (1, 13)
            reads = {} if cached else {"marts.attribution": ["campaign"]}
            yield self.job(company.STATUS_PAGE, start, reads, query=query, cache_hit=cached)

    def _scoring(self) -> Iterator[Job]:
        """Waste: many bytes on few and steady slots, which a reservation would make far cheaper."""
        query = (
            f"SELECT customer_id, name, MAX(event_at) AS last_at, COUNT(event_id) AS events "
            f"FROM (SELECT * FROM `{_EVENTS.full_name}`) GROUP BY customer_id, name"
        )
        for hour in (4, 12, 20):
            steady: dict[str, Any] = {
                "project": company.ML_PROJECT,
                "seconds": 1190,
                "slot_ms": 1190 * 380_000,
            }
            yield self.job(
                company.TRAINER, self.at(hour), {_EVENTS.name: list(_EVENTS.columns)}, query=query, **steady
            )

    def _notebooks(self) -> Iterator[Job]:
        events = TABLES["raw.events"]
        if self.day.weekday() < 5:
            # Waste: every column, for a chart that shows two.
            query = f"SELECT * FROM `{_SESSIONS.full_name}` WHERE channel = 'email'"
            yield self.job(
                (ANALYSTS[3], NOTEBOOK), self.at(9), {_SESSIONS.name: list(_SESSIONS.columns)}, query=query
            )
        if self.day == CALENDAR[-3]:
            # One costly query, for `martlet alert`.
            columns = list(_EVENTS.columns)
            query = " EXCEPT DISTINCT ".join(
                f"SELECT {', '.join(columns)} FROM `{table.full_name}`" for table in (events, _EVENTS)
            )
            yield self.job(
                (ANALYSTS[1], BROWSER),
                self.at(15),
                {events.name: columns, _EVENTS.name: columns},
                query=query,
            )
        # A loop that ran away, once.
        for number in range(48 if self.day == SPIKE_DAY else 0):
            query = f"SELECT name, event_at FROM `{events.full_name}` WHERE customer_id = {4000 + number}"
            reads = {events.name: ["name", "event_at", "customer_id"]}
            yield self.job((ANALYSTS[4], NOTEBOOK), self.at(14 + number / 15), reads, query=query)
