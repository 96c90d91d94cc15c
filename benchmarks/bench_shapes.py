"""Inputs of unusual shapes."""

import json
import random
from datetime import date, datetime, timedelta
from functools import partial

from benchmarks.bench_cost import COLUMNS, TABLES, finished_jobs, jobs_of_day, logs
from benchmarks.harness import MARTLET, Figure, cached, file_floor, first_build, in_turn, ratio, timed
from martlet.demo.dbt_history import write_dbt
from martlet.demo.entries import job_entry, write_log
from martlet.demo.shop import Shop

# Besides the report, the slowest command that reads each mart.
READERS = {
    "cost": {"`top --by query`": ("cost", "top", "--by", "query")},
    "ga4": {"`funnel`": ("ga4", "funnel", "view_item", "purchase")},
}


def small_files(scale, folder):
    for number, job in enumerate(jobs_of_day(0, 10_000 * scale)):
        write_log(folder / f"{number // 500}" / f"{number}.json.gz", finished_jobs(number, job))


def small_shards(scale, folder):
    shop = Shop(random.Random(0))
    for day in (date(2026, 1, 1) + timedelta(n) for n in range(10 * scale)):
        events = list(shop.day(day, 2000))
        for number in range(1000):
            write_log(folder / f"events_{day:%Y%m%d}-{number:012}.json.gz", events[number::1000])


def one_file(scale, folder):
    days = logs(300_000 * scale, 90 if scale == 1 else 91, finished_jobs)[:90]
    (folder / "all.jsonl.gz").write_bytes(b"".join(file.read_bytes() for file in days))


def many_tables(scale, folder):
    chance = random.Random(0)
    for day in range(30):
        jobs = list(jobs_of_day(day, 3333 * scale))
        for job in jobs:
            job.reads = {f"acme.set_{n % 500}.table_{n}": () for n in chance.sample(range(50_000), 2)}
        write_log(folder / f"{day}.jsonl.gz", map(job_entry, jobs))


def long_queries(scale, folder):
    chance = random.Random(0)
    for day in range(10 * scale):
        jobs = list(jobs_of_day(day, 300))
        for job in jobs:
            job.query += f"\nhaving n in ({', '.join(str(chance.getrandbits(26)) for _ in range(10_000))})"
        write_log(folder / f"{day}.jsonl.gz", map(job_entry, jobs))


def wide_events(scale, folder):
    shop = Shop(random.Random(0))
    for day in (date(2026, 1, 1) + timedelta(n) for n in range(10 * scale)):
        events = list(shop.day(day, 800))
        for number, event in enumerate(events):
            more = [{"key": f"p{n}", "value": {"string_value": f"v{n * number % 97}"}} for n in range(190)]
            event["event_params"] = [*event["event_params"], *more]
        write_log(folder / f"events_{day:%Y%m%d}.jsonl.gz", events)


def compiled_models(scale, folder):
    """Queries as dbt compiles them: thousands of characters, and much the same from day to day."""
    chance = random.Random(0)

    def step(number):
        columns = ",\n    ".join(
            f"coalesce({name}, {chance.randrange(99)}) as {name}_{chance.randrange(9)}"
            for name in chance.choices(COLUMNS, k=chance.randint(3, 15))
        )
        return f"step_{number} as (\n  select\n    {columns}\n  from `{chance.choice(TABLES)}`\n)"

    texts = [",\n".join(map(step, range(chance.choice((2, 4, 6, 8, 25))))) for _ in range(1500)]
    for day in range(30):
        jobs = list(jobs_of_day(day, 3333 * scale))
        for job in jobs:
            job.query += f"\n;with {chance.choice(texts)} select * from step_1"
        write_log(folder / f"{day}.jsonl.gz", map(job_entry, jobs))


def logged_twice(scale, folder):
    """Half of the compiled models' jobs, in two exports that overlap whole."""
    for file in sorted(input_of(compiled_models, scale).iterdir())[:15]:
        for copy in "ab":
            (folder / f"{copy}{file.name}").hardlink_to(file)


def input_of(write, scale):
    return cached(write.__name__ + ("-tenfold" if scale == 10 else ""), partial(write, scale))


def hourly_runs(folder):
    """The demo's first dbt run, again every hour for a year."""
    write_dbt(folder / "demo")
    first = min((folder / "demo" / "dbt").iterdir())
    texts = {file.name: file.read_text() for file in first.iterdir()}
    invocation = json.loads(texts["manifest.json"])["metadata"]["invocation_id"]
    for hour in range(365 * 24):
        moment = datetime(2025, 1, 1) + timedelta(hours=hour)
        (place := folder / "runs" / f"{hour:04}").mkdir(parents=True)
        for name, text in texts.items():
            moved = text.replace(invocation, f"run-{hour}").replace(
                f"{first.name[:10]}T00", f"{moment:%Y-%m-%dT%H}"
            )
            (place / name).write_text(moved)


def shape_figures(what, capability, write, scratch, quick):
    store, large_store = scratch / "shape.duckdb", scratch / "large.duckdb"

    def measured(folder, store, timings):
        calls = {"again": (capability, "build", folder), "`report`": ("report",)} | READERS[capability]
        elapsed = ", ".join(
            f"{name} {timed(*MARTLET, *words, '--warehouse', store, cwd=scratch).wall_seconds:.2f} s"
            for name, words in calls.items()
        )
        return f"{ratio(*timings)}, {timings[0].peak_gb:.1f} GB; elapsed: {elapsed}"

    folder = input_of(write, 1)
    first, floor = first_build(capability, [folder], store), file_floor([folder / "**" / "*.gz"])
    yield Figure(what, measured(folder, store, in_turn(first, floor)), "5x the floor")
    if not quick:
        large = input_of(write, 10)
        tenfold = in_turn(first_build(capability, [large], large_store), first, 1)
        yield Figure("Ten times as many", measured(large, large_store, tenfold), "12x, 4 GB")


def figures(scratch, quick):
    def martlet(*words, **options):
        return timed(*MARTLET, *words, cwd=scratch, **options)

    for shape in (
        ("10,000 files of one job", "cost", small_files),
        ("300,000 jobs in one file", "cost", one_file),
        ("100,000 jobs over 50,000 tables", "cost", many_tables),
        ("100,000 queries of 4 KB", "cost", compiled_models),
        ("50,000 of those, each logged twice", "cost", logged_twice),
        ("3,000 queries of 100 KB", "cost", long_queries),
        ("10,000 files of a dozen events", "ga4", small_shards),
        ("50,000 events of 200 parameters", "ga4", wide_events),
    ):
        yield from shape_figures(*shape, scratch, quick)

    runs = sorted((cached("hourly_runs", hourly_runs) / "runs").iterdir())
    store = ("--warehouse", "hourly.duckdb")
    tenth = martlet("observe", "record", *runs[: len(runs) // 10], "--warehouse", "tenth.duckdb")
    year, hour = (martlet("observe", "record", *part, *store) for part in (runs[:-1], runs[-1:]))
    measured = f"{ratio(year, tenth)}, {year.peak_gb:.1f} GB; one more {hour.cpu_seconds:.2f} s"
    yield Figure("Recording a year of hourly dbt runs, against a tenth of it", measured, "12x, 4 GB")
    check = martlet("observe", "check", *store, codes=(0, 1))
    yield Figure("`observe check` on that year", f"{check.cpu_seconds:.2f} s", "")
