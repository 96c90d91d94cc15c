"""Every command that only reads, and its library call, on a tiny store, the demo's and one of ten demos."""

import gzip
import json
import random
import re
import shutil
import subprocess
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import httpx

from benchmarks.harness import MARTLET, Figure, cached, timed
from martlet import Project
from martlet.demo.company import CALENDAR, DBT_PACKAGE, PROJECT
from martlet.demo.entries import write_log
from martlet.demo.inputs import write_inputs
from martlet.demo.shop import Shop

TOTAL = "SELECT sum(estimated_cost_usd) FROM cost.jobs"
TABLE = f"{PROJECT}.marts.fct_orders"
CALLS = {
    ("sql", TOTAL): lambda p: p.sql(TOTAL),
    ("cost", "top"): lambda p: p.cost.top(),
    ("cost", "top", "--by", "query"): lambda p: p.cost.top("query"),
    ("cost", "explain", TABLE): lambda p: p.cost.explain(TABLE),
    ("ga4", "funnel", "view_item", "purchase"): lambda p: p.ga4.funnel(["view_item", "purchase"]),
    ("ga4", "check"): lambda p: p.ga4.check(),
    ("observe", "check"): lambda p: p.observe.check(),
    ("sizes", "top"): lambda p: p.sizes.top(),
    ("sizes", "growth"): lambda p: p.sizes.growth(),
    ("metrics", "query", "cost_usd", "--grain", "week"): lambda p: p.metrics.calculate(
        "cost_usd", grain="week"
    ),
    ("metrics", "list"): lambda p: p.metrics.list(),
    ("metrics", "validate"): lambda p: p.metrics.validate(),
    ("advise",): lambda p: p.advice.findings(),
    ("advise", "--editions"): lambda p: p.advice.editions(),
    ("alert", "--dry-run"): lambda p: p.alerts.send(dry_run=True),
    ("report",): lambda p: p.report.write(p.folder / "report.html"),
    ("grafana",): lambda p: p.grafana(),
    ("dbt", "sync", "ga4", "--check", "--project-dir", "shop"): (
        lambda p: Project(p.folder / "shop").dbt.sync("ga4", check=True)
    ),
    ("doctor",): lambda p: p.doctor(),
    ("build", "--dry-run"): lambda p: p.build(dry_run=True),
    ("build",): lambda p: p.build(),
}
# These exit with 1 on what the demo plants, or because its days are long past.
CHECKS = {"observe", "doctor", "dbt"}


def last_two_days(folder):
    """And the weekly sizes, which are tiny as they are."""
    write_inputs(folder)
    for day in CALENDAR[:-2]:
        for file in (*folder.glob(f"logs/{day}*"), *folder.glob(f"ga4/*/*{day:%Y%m%d}*")):
            file.unlink()
        for run in folder.glob(f"dbt/{day}*"):
            shutil.rmtree(run)


def other_shops(text):
    """The same again for nine more companies, in projects and dbt packages of their own."""
    return [
        text.replace(PROJECT, f"shop-{n}").replace(f".{DBT_PACKAGE}.", f".shop_{n}.") for n in range(1, 10)
    ]


def ten_shops(folder):
    """Ten times the jobs, tables, dbt nodes, measured columns and visits."""
    write_inputs(folder)
    for file in folder.glob("logs/*"):
        text = gzip.decompress(file.read_bytes()).decode()
        file.write_bytes(gzip.compress("".join([text, *other_shops(text)]).encode(), 1))
    for file in folder.glob("sizes/*"):
        header, rows = file.read_text().split("\n", 1)
        file.write_text("".join([header, "\n", rows, *other_shops(rows)]))
    for file in folder.glob("dbt/*/*"):
        whole = json.loads(text := file.read_text())
        for other in map(json.loads, other_shops(text)):
            for key in {"nodes", "sources", "exposures", "tables"} & whole.keys():
                whole[key] |= other[key]
            whole.get("results", []).extend(other.get("results", []))
        file.write_text(json.dumps(whole))
    shop = Shop(random.Random(0))
    for day, file in zip(CALENDAR, sorted(folder.glob("ga4/*/*")), strict=True):
        # The demo has about 59 visits a day.
        write_log(file, shop.day(day, 590))


def library_seconds(words, folders):
    """A new Project each time, in a process that has made the call before and so has its imports."""
    seconds = []
    for folder in (folders[0], *folders):
        started = time.perf_counter()
        CALLS[words](Project(folder))
        seconds.append(time.perf_counter() - started)
    return seconds[1:]


def serving_seconds(folder):
    """From starting `serve` to its first answer, and the least of five more answers."""
    started = time.perf_counter()
    command = (*MARTLET, "serve", "--port", "0")
    with subprocess.Popen(command, cwd=folder, stderr=subprocess.PIPE, text=True) as server:
        try:
            url = re.search(r"http://[\d.:]+\d", server.stderr.readline())[0]
            with httpx.Client(base_url=url, trust_env=False) as client:
                ask = partial(client.get, "/api/query?metrics=cost_usd&grain=week")
                ask().raise_for_status()
                first = time.perf_counter() - started
                return first, min(ask().raise_for_status().elapsed.total_seconds() for _ in range(5))
        finally:
            server.terminate()


def figures(scratch, quick):
    martlet = partial(timed, *MARTLET, cwd=scratch)
    yield Figure("`martlet --help`", f"{martlet('--help', repeat=5).wall_seconds:.2f} s elapsed", "0.15 s")
    yield Figure("`martlet demo`", f"{martlet('demo', '.').wall_seconds:.1f} s elapsed", "20 s")

    folders = [cached("calls-tiny", last_two_days), scratch]
    folders += [] if quick else [cached("calls-tenfold", ten_shops)]
    for folder in folders:
        # The models may have changed since the store was kept.
        martlet("build", cwd=folder)
        (folder / "shop").mkdir(exist_ok=True)
        (folder / "shop" / "dbt_project.yml").write_text("name: shop\n")
        (folder / "shop" / "martlet.yml").write_text("ga4: {sources: bigquery://shop/analytics_1}\n")

    sizes = " / ".join(("two days", "the demo", "ten demos")[: len(folders)])
    yield Figure("**Each command, with its Python call after imports**", f"seconds elapsed on {sizes}", "")
    # Not in this process, whose memory would count in the peak of each that it starts later.
    with ProcessPoolExecutor(1) as library:
        for words in CALLS:
            calls = library.submit(library_seconds, words, folders).result()
            codes = (0, 1) if words[0] in CHECKS else (0,)
            commands = [martlet(*words, cwd=folder, codes=codes).wall_seconds for folder in folders]
            command, call = (" / ".join(f"{s:.2f}" for s in seconds) for seconds in (commands, calls))
            name = " ".join(word for word in words if word not in (TOTAL, TABLE, "--project-dir", "shop"))
            if name == "build":
                yield Figure("`build`, nothing new", f"{command} (Python {call})", "1 s")
            else:
                yield Figure(f"`{name}`", f"{command} (Python {call})", "")
    first, later = (
        " / ".join(f"{s:.2f}" for s in seconds)
        for seconds in zip(*map(serving_seconds, folders), strict=True)
    )
    yield Figure("`serve`, from its start to a first answer", f"{first} (later answers {later})", "")
