"""The cost mart from gzipped v2 log lines: 2,000 tables, 800 dbt models, 300 people."""

import json
import random
from dataclasses import replace
from datetime import datetime, timedelta

from benchmarks.harness import MARTLET, Figure, build_figures, cached, timed
from martlet.demo import company
from martlet.demo.entries import Job, job_entry, read_entries, write_log

TABLES = [f"acme.{('raw', 'staging', 'marts')[n % 3]}_{n % 20}.table_{n}" for n in range(2000)]
COLUMNS = ["order_id", "customer_id", "created_at", "amount", "country", "status", "channel", "updated_at"]


def jobs_of_day(day, count):
    chance = random.Random(day)
    made = 0
    while made < count:
        start = datetime(2026, 1, 1) + timedelta(days=day, seconds=86_000 * made / count)
        tables = [TABLES[int(len(TABLES) * chance.random() ** 2)] for _ in range(chance.randint(1, 3))]
        columns = chance.sample(COLUMNS, 4)
        query = (
            f"select {', '.join(columns)}, count(*) as n\nfrom `{'` join `'.join(tables)}` using (order_id)\n"
            f"where created_at > '{start}' and customer_id != {chance.getrandbits(24)}\ngroup by 1, 2, 3, 4"
        )
        job = Job(
            f"acme-{chance.randrange(4)}",
            f"job_{chance.getrandbits(112):028x}",
            start,
            chance.uniform(1, 40),
            f"person-{chance.randrange(300)}@example.com",
            company.BROWSER,
            query,
            processed_bytes=int(chance.lognormvariate(21, 2)),
            slot_ms=chance.randrange(10**6),
            reads=dict.fromkeys(tables, columns),
        )
        batch, kind = [job], chance.random()
        if kind < 0.4:
            model = chance.randrange(800)
            comment = {"app": "dbt", "dbt_version": "1.10.2", "profile_name": "acme", "target_name": "prod"}
            job.query = f"/* {json.dumps(comment | {'node_id': f'model.acme.table_{model}'})} */\n{query}"
            job.principal, job.agent = company.DBT
            job.labels, job.destination = {"dbt_invocation_id": f"{day}-{start.hour}"}, TABLES[model]
            if kind < 0.08:
                stem = f"script_job_{chance.getrandbits(128):032x}"
                batch += [
                    replace(job, job_id=f"{stem}_{n}", parent_id=job.job_id, query=query) for n in range(2)
                ]
                job.statement_type, job.reads, job.processed_bytes = "SCRIPT", {}, 2 * job.billed_bytes
        elif kind < 0.7:
            job.principal, job.agent = company.LOOKER
            job.labels = {"team": f"team-{chance.randrange(9)}"}
        elif kind < 0.73:
            job.error, job.processed_bytes = (3, f"Unrecognized name: x at [{chance.randrange(40)}:3]"), 0
        made += len(batch)
        yield from batch


def finished_jobs(number, job):
    """A log that was filtered down to finished jobs, and a twelfth of their reads."""
    return job_entry(job), *(() if number % 12 else read_entries(job))


def whole_log(number, job):
    """What BigQuery writes in v2 for a job: its insertion, a read of each table, and its end."""
    started = job_entry(replace(job, processed_bytes=0, slot_ms=0, reads={}, error=None))
    metadata = started["protoPayload"]["metadata"]
    metadata["jobInsertion"] = {
        "job": metadata.pop("jobChange")["job"] | {"jobStatus": {"jobState": "RUNNING"}}
    }
    return started, *read_entries(job), job_entry(job)


def logs(jobs, days, entries_of):
    """A file a day."""

    def write(folder):
        for day in range(days):
            numbered = enumerate(jobs_of_day(day, jobs // 90))
            write_log(folder / f"{day:03}.jsonl.gz", [e for n, job in numbered for e in entries_of(n, job)])

    return sorted(cached(f"cost-{entries_of.__name__}-{jobs}", write).iterdir())


def reading_views(store):
    """What a build in DuckDB leaves to the reader."""

    def read(view, where="TRUE"):
        sql = f"SELECT max(hash(COLUMNS(*))) FROM cost.{view} WHERE {where}"
        return f"{timed(*MARTLET, 'sql', sql, '--warehouse', store, repeat=3).wall_seconds:.2f} s"

    usage = "rpt_bigquery_table_usage_daily"
    views = (
        "fct_executed_statements",
        "job_objects",
        "table_scores",
        "rpt_bigquery_user_metrics_daily",
        usage,
    )
    week = read(usage, "report_date >= '2026-03-25'")
    return Figure(
        "Reading all of the fact, `job_objects`, the scores, the user report and the table report",
        f"{', '.join(map(read, views))} elapsed; a week of the last, {week}",
        "",
    )


def figures(scratch, quick):
    usual = logs(300_000, 90, finished_jobs)
    large = None if quick else logs(3_000_000, 91, finished_jobs)
    built = build_figures("Cost mart, 300,000 jobs in 347,000 entries", "cost", usual, large, scratch)
    yield next(built)
    yield reading_views(scratch / "store.duckdb")
    yield from built
    whole = logs(300_000, 90, whole_log)
    yield next(build_figures("The same jobs in an unfiltered log of 1,160,000", "cost", whole, None, scratch))
