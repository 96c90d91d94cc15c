"""Kills, full disks and rivals: the store always holds its last complete state, and the next run finishes."""

import os
import resource
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

import pytest

from martlet import Project, WarehouseError
from martlet.demo.company import CALENDAR
from martlet.demo.entries import job_entry, write_log
from martlet.demo.workload import Day
from martlet.report.document import MARK
from tests.ga4.export import event, write
from tests.observe.runs import model, write_run
from tests.rig.agreement import mart_rows
from tests.rig.tiers import mostly_slow

# Without -B, a limit on file size leaves cut bytecode behind, which breaks every later run.
MARTLET = [sys.executable, "-B", "-m", "martlet"]


def fill_the_disk():
    resource.setrlimit(resource.RLIMIT_FSIZE, (5_000, 5_000))


def write_jobs(folder, number):
    write_log(folder / "jobs.gz", map(job_entry, Day(CALENDAR[number]).jobs()))


def write_events(folder, number):
    write(folder / "events.json", [event(f"03-0{number + 1} 10:00", client=f"c{n}") for n in range(200)])


def write_dbt_run(folder, number):
    write_run(folder, number, [model(f"m{n}") for n in range(20)])


def write_sizes(folder, number):
    folder.mkdir(parents=True)
    header = "job_partition,project_id,dataset,table,field,table_partition,size_in_bytes\n"
    (folder / "size.csv").write_text(
        header + "".join(f"2026-03-0{number + 1},p,d,t,f{n},,8\n" for n in range(200))
    )


# Each capability's command, its library method, and what writes one day of its input.
WRITERS = {
    "cost": (["cost", "build"], "build", write_jobs),
    "ga4": (["ga4", "build"], "build", write_events),
    "observe": (["observe", "record"], "record", write_dbt_run),
    "sizes": (["sizes"], "build", write_sizes),
}


class Case(NamedTuple):
    """A folder whose store holds one day and whose `in` holds three, with the mart before and after."""

    name: str
    folder: Path
    before: dict | None = None
    after: dict | None = None
    seconds: float = 0

    def rows(self):
        project = Project(self.folder)
        rows = mart_rows(project.workspace, getattr(project, self.name).mart)
        # It names the files, which lie in another folder for each test. `events` has the same rows.
        rows.pop("kept_events", None)
        return rows

    def build(self, source="in", **settings):
        capability = getattr(Project(self.folder, settings=settings), self.name)
        getattr(capability, WRITERS[self.name][1])(self.folder / source)

    def start(self, *sources, **options):
        environ = os.environ | {"TMPDIR": str(self.folder.parent)}
        command = [*MARTLET, *WRITERS[self.name][0], *(sources or ["in"])]
        return subprocess.Popen(
            command, cwd=self.folder, env=environ, stdout=-1, stderr=-1, text=True, **options
        )


@pytest.fixture(scope="module", params=mostly_slow(WRITERS, "cost"))
def prepared(request, tmp_path_factory):
    first, done = (Case(request.param, tmp_path_factory.mktemp(name)) for name in ("before", "after"))
    for number in range(3):
        WRITERS[first.name][2](first.folder / "in" / str(number), number)
    first.build("in/0")
    started = time.monotonic()
    assert done.start(first.folder / "in").communicate()[1] == ""
    seconds = time.monotonic() - started
    case = first._replace(before=first.rows(), after=done.rows(), seconds=seconds)
    assert case.before != case.after
    return case


@pytest.fixture
def case(prepared, tmp_path):
    return prepared._replace(folder=shutil.copytree(prepared.folder, tmp_path / "project"))


@pytest.mark.parametrize("moments", mostly_slow([[7, 9], [3, 5, 6, 8]], [7, 9]), ids=str)
def test_a_kill_at_any_moment(case, moments):
    for tenths in moments:
        build = case.start()
        time.sleep(case.seconds * tenths / 10)
        build.kill()
        build.communicate()
        assert case.rows() in (case.before, case.after)
    case.build()
    assert case.rows() == case.after


def test_an_interrupt_has_no_traceback(case):
    build = case.start(preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler))
    while not list(case.folder.parent.glob("martlet-*")) and build.poll() is None:
        time.sleep(0.01)
    time.sleep(case.seconds / 8)
    build.send_signal(signal.SIGINT)
    assert "Traceback" not in build.communicate()[1]
    assert case.rows() in (case.before, case.after)


def test_a_full_disk(case):
    build = case.start(preexec_fn=fill_the_disk)
    error = build.communicate()[1]
    # The others stage their rows in a scratch file, which is the first to fail.
    place = "martlet.duckdb" if case.name in ("cost", "ga4") else "scratch file"
    assert build.returncode == 3 and place in error and "Traceback" not in error
    assert case.rows() == case.before
    case.build()
    assert case.rows() == case.after


def test_two_first_builds_and_a_reader_at_once(case):
    (case.folder / "martlet.duckdb").unlink()
    builds = [case.start("in/0", f"in/{number}") for number in (1, 2)]
    while any(build.poll() is None for build in builds):
        assert Project(case.folder).sql("SELECT 1").tuples == [(1,)]
        time.sleep(0.2)
    assert [(build.communicate()[1], build.returncode) for build in builds] == [("", 0)] * 2
    assert case.rows() == case.after


def test_a_writer_that_never_lets_go_ends_in_a_message(case):
    with Project(case.folder).workspace.open(write=True), pytest.raises(WarehouseError, match="still in use"):
        case.build(duckdb={"lock_wait_seconds": 0.2})


@pytest.mark.parametrize(
    ("command", "earlier"),
    [
        ("report", {"report.html": MARK}),
        ("grafana -o board.json", {"board.json": '{"title": "BigQuery cost and usage"}'}),
        ("init", {}),
        ("demo .", {}),
    ],
)
def test_a_file_that_does_not_fit_is_not_half_written(tmp_path, command, earlier):
    for name, text in earlier.items():
        (tmp_path / name).write_text(text)
    run = subprocess.run(
        [*MARTLET, *command.split()], cwd=tmp_path, capture_output=True, text=True, preexec_fn=fill_the_disk
    )
    assert run.returncode == 2 and "cannot be written (File too large)" in run.stderr
    if command == "demo .":
        # It is small enough, and lets the next run know the folder as the demo's.
        (tmp_path / "martlet.yml").unlink()
    assert {path.name: path.read_text() for path in tmp_path.rglob("*") if path.is_file()} == earlier


@pytest.mark.parametrize("command", [["sql", "SELECT 1"], ["grafana"]])
def test_output_to_a_full_disk_is_an_error_and_to_a_closed_pipe_is_none(tmp_path, command):
    reading, closed = os.pipe()
    os.close(reading)
    full = os.open("/dev/full", os.O_WRONLY)
    ended = [
        subprocess.run([*MARTLET, *command], cwd=tmp_path, stdout=to, stderr=-1) for to in (full, closed)
    ]
    os.close(full)
    os.close(closed)
    assert [(run.returncode, run.stderr[:35]) for run in ended] == [
        (2, b"Error: The output cannot be written"),
        (0, b""),
    ]
