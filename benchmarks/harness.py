"""Times whole processes and keeps generated inputs between runs."""

import multiprocessing
import os
import shutil
import subprocess
import sys
import time
from functools import partial
from itertools import pairwise
from pathlib import Path
from statistics import mean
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


def in_turn(work, floor, repeat=3):
    """The run of `work` with the median ratio, and the mean of the runs of `floor` on either side of it.

    A virtual machine's speed changes within minutes, so only neighbouring runs can be compared.
    """
    floors, works = [floor()], []
    for _ in range(repeat):
        works.append(work())
        floors.append(floor())
    sides = [Timing(*map(mean, zip(*pair, strict=True))) for pair in pairwise(floors)]
    pairs = sorted(zip(works, sides, strict=True), key=lambda pair: pair[0].cpu_seconds / pair[1].cpu_seconds)
    return pairs[repeat // 2]


def file_floor(files):
    """Times a bare Python process in which DuckDB parses every line once."""
    return partial(timed, sys.executable, "-c", _FLOOR, *files)


def first_build(capability, sources, store):
    """Times a build into a new store."""
    command = (*MARTLET, capability, "build", *sources, "--warehouse", store)
    return partial(timed, *command, before=partial(store.unlink, missing_ok=True), cwd=store.parent)


def cached(name, write):
    """A folder that `write(folder)` fills the first time."""
    folder = CACHE / name
    if not folder.exists():
        begun = CACHE / f"{name}.partial"
        shutil.rmtree(begun, ignore_errors=True)
        begun.mkdir(parents=True)
        # Not in this process, whose memory would count in the peak of each that it starts later.
        writer = multiprocessing.get_context("fork").Process(target=write, args=(begun,))
        writer.start()
        writer.join()
        if writer.exitcode:
            raise SystemExit(f"The input {name} could not be made.")
        begun.rename(folder)
    return folder


def ratio(work, floor):
    ours, theirs = work.cpu_seconds, floor.cpu_seconds
    return f"{ours / theirs:.1f}x ({ours:.2f} s against {theirs:.2f} s)"


def build_figures(what, capability, usual, large, scratch):
    """The targets that every mart built from files shares. `large` has ten times the rows, a day a file."""
    store, large_store = scratch / "store.duckdb", scratch / "large.duckdb"

    def build(files, store, **options):
        return timed(*MARTLET, capability, "build", *files, "--warehouse", store, cwd=scratch, **options)

    first, floor = first_build(capability, usual, store), file_floor(usual)
    yield Figure(what, ratio(*in_turn(first, floor)), "5x the floor, goal 3x")
    again = build(usual, store, repeat=3)
    yield Figure("The same again, nothing new", f"{again.wall_seconds:.2f} s elapsed", "1 s")
    if large:
        call = f"import martlet, sys; martlet.Project(warehouse=sys.argv[1]).{capability}.build(sys.argv[2:])"
        from_python = partial(
            timed, sys.executable, "-c", call, store, *usual, before=store.unlink, cwd=scratch
        )
        yield Figure("The first build from Python", ratio(*in_turn(from_python, floor)), "")
        tenfold, single = in_turn(first_build(capability, large[:-1], large_store), first, 1)
        measured = f"{ratio(tenfold, single)}, {tenfold.peak_gb:.1f} GB"
        yield Figure("Ten times as much over 90 days", measured, "12x, 4 GB")
        day = build(large, large_store)
        yield Figure(
            "One more day on top", f"{day.cpu_seconds / tenfold.cpu_seconds:.1%} of that", "15%, goal 5%"
        )
