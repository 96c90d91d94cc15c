"""The jobs of the shop's dbt builds, one every two hours."""

import json
from collections.abc import Iterator
from datetime import date, datetime, timedelta
from typing import Any, NamedTuple

from martlet.demo.company import DBT, TABLES, ShopTable, days_rebuilt, model_sql
from martlet.demo.entries import Job
from martlet.demo.scans import Scans

RUNS_A_DAY = 12


class Step(NamedTuple):
    """A model's build or its test. `job` is the one that dbt started, and a script has `children`."""

    table: ShopTable
    node_id: str
    job: Job
    children: list[Job]


def invocation_id(day: date, run: int) -> str:
    return f"{day:%Y%m%d}-{run:04d}-4000-8000-00000000d3b0"


def run_start(day: date, run: int) -> datetime:
    return datetime(day.year, day.month, day.day, 2 * run, 30)


def steps(day: date, run: int) -> Iterator[Step]:
    scans, start = Scans(day, f"dbt {run}"), run_start(day, run)
    for table in TABLES.values():
        for node_id, times, make in (
            (table.node_id, table.runs_a_day, _build),
            (table.test_id, table.tests_a_day, _test),
        ):
            if table.parents and run % (RUNS_A_DAY // times) == 0:
                job, *children = make(scans, table, start)
                job.query = f"{_comment(node_id)}\n{job.query}"
                job.labels = {"dbt_invocation_id": invocation_id(day, run)}
                start += timedelta(seconds=job.seconds)
                yield Step(table, node_id, job, children)


def _test(scans: Scans, table: ShopTable, start: datetime) -> list[Job]:
    query = f"select count(*) as failures from `{table.full_name}` where {table.key} is null"
    return [scans.job(DBT, start, {table.name: [table.key]}, query=query)]


def _build(scans: Scans, table: ShopTable, start: datetime) -> list[Job]:
    reads = {parent: [c for c in TABLES[parent].columns if c != "payload"] for parent in table.parents}
    name, select = table.full_name, model_sql(table, scans.day)
    if table.materialized == "view":
        query = f"create or replace view `{name}` as (\n{select}\n)"
        return [scans.job(DBT, start, {}, query=query, statement_type="CREATE_VIEW", destination=name)]

    def create(table_name: str) -> dict[str, Any]:
        query = f"create or replace table `{table_name}` as (\n{select}\n)"
        return {"query": query, "statement_type": "CREATE_TABLE_AS_SELECT", "destination": table_name}

    if table.materialized == "table":
        return [scans.job(DBT, start, reads, **create(name))]
    part = days_rebuilt(table, scans.day) / 100
    first = scans.job(DBT, start, reads, part, **create(f"{name}__dbt_tmp"))
    second = scans.job(
        DBT,
        start + timedelta(seconds=first.seconds),
        {table.name: list(table.columns)},
        part,
        query=f"merge into `{name}` using `{name}__dbt_tmp` on false when not matched then insert row",
        statement_type="MERGE",
        destination=name,
    )
    script = scans.job(
        DBT,
        start,
        {},
        query=f"{first.query};\n{second.query}",
        statement_type="SCRIPT",
        seconds=first.seconds + second.seconds,
        processed_bytes=first.billed_bytes + second.billed_bytes,
        slot_ms=first.slot_ms + second.slot_ms,
    )
    stem = f"script_job_{scans.new_id()}"
    for number, child in enumerate((first, second)):
        child.job_id, child.parent_id = f"{stem}_{number}", script.job_id
    return [script, first, second]


def _comment(node_id: str) -> str:
    facts = {"app": "dbt", "dbt_version": "1.10.2", "profile_name": "shop", "target_name": "prod"}
    return f"/* {json.dumps(facts | {'node_id': node_id})} */"
