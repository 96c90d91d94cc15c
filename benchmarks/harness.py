"""Times whole processes and keeps generated inputs between runs."""

import multiprocessing
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

CACHE = Path(__file__).parents[1] / ".cache" / "benchmarks"
MARTLET = (sys.executable, "-m", "martlet")
_FLOOR = """
import duckdb, sys
duckdb.execute(
    "SELECT count(*), sum(len(json)) FROM read_ndjson_objects(?) WHERE json_valid(json)", [sys.argv[1:]]
).fetchall()
"""


class Timing(NamedTuple):
    cpu_seconds: float
    wall_seconds: float
    peak_gb: float


class Figure(NamedTuple):
    """One row of the table in docs/speed.md."""

    work: str
    measured: str
    target: str


def timed(*command, before=None, repeat=1, cwd=None, env=None, codes=(0,)):
    """The run with the least CPU time. `before` resets what a run changes."""
    # Without cached bytecode, start-up looks several times slower than users find it.
    environ = {
        name: value for name, value in (env or os.environ).items() if name != "PYTHONDONTWRITEBYTECODE"
    }
    runs = []
    for _ in range(repeat):
        if before:
            before()
        started = time.perf_counter()
        process = subprocess.Popen([*map(str, command)], stdout=subprocess.DEVNULL, cwd=cwd, env=environ)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode not in codes:
            raise subprocess.CalledProcessError(process.returncode, process.args)
        runs.append(
            Timing(usage.ru_utime + usage.ru_stime, time.perf_counter() - started, usage.ru_maxrss / 1e6)
        )
    return min(runs)


def file_floor(files, repeat=3):
    """A bare Python process in which DuckDB parses every line once."""
    return timed(sys.executable, "-c", _FLOOR, *files, repeat=repeat)


def cached(name, write):
    """A folder that `write(folder)` fills the first time."""
    folder = CACHE / name
    if not folder.exists():
        partial = CACHE / f"{name}.partial"
        shutil.rmtree(partial, ignore_errors=True)
        partial.mkdir(parents=True)
        # Not in this process, whose memory would count in the peak of each that it starts later.
        writer = multiprocessing.get_context("fork").Process(target=write, args=(partial,))
        writer.start()
        writer.join()
        if writer.exitcode:
            raise SystemExit(f"The input {name} could not be made.")
        partial.rename(folder)
    return folder


def ratio(work, floor):
    ours, theirs = work.cpu_seconds, floor.cpu_seconds
    return f"{ours / theirs:.1f}x ({ours:.2f} s against {theirs:.2f} s)"


def build_figures(what, command, usual, large, scratch):
    """The targets that every mart built from files shares. `large` has ten times the rows, a day a file."""
    store = scratch / "store.duckdb"

    def build(*files, **options):
        return timed(*MARTLET, *command, *files, "--warehouse", store, cwd=scratch, **options)

    def empty():
        store.unlink(missing_ok=True)

    floor, first = file_floor(usual), build(*usual, before=empty, repeat=3)
    yield Figure(what, ratio(first, floor), "5x the floor, goal 3x")
    yield Figure(
        "The same again, nothing new", f"{build(*usual, repeat=3).wall_seconds:.2f} s elapsed", "1 s"
    )
    if large:
        call = f"import martlet, sys; martlet.Project(warehouse=sys.argv[1]).{command[0]}.build(sys.argv[2:])"
        from_python = timed(sys.executable, "-c", call, store, *usual, before=empty, cwd=scratch, repeat=2)
        yield Figure("The first build from Python", ratio(from_python, floor), "")
        tenfold = build(*large[:-1], before=empty)
        yield Figure(
            "Ten times as much over 90 days",
            f"{ratio(tenfold, first)}, {tenfold.peak_gb:.1f} GB",
            "12x, 4 GB",
        )
        day = build(*large)
        yield Figure(
            "One more day on top", f"{day.cpu_seconds / tenfold.cpu_seconds:.1%} of that", "15%, goal 5%"
        )
