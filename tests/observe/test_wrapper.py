"""`martlet observe run` around a small program that stands in for dbt."""

import json
import signal
import subprocess
import sys

import pytest

from tests.observe.runs import model, write_run


def stand_in(folder, script):
    path = folder / "dbt"
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)
    return path


def test_output_and_exit_code_are_dbts_and_old_files_are_left(cli, project, tmp_path):
    write_run(tmp_path, 0, [model("orders")]).rename(tmp_path / "target")
    outcome = cli(
        "observe", "run", "--", stand_in(tmp_path, 'echo "out $2"; echo err >&2; exit 2'), "build", "--env"
    )
    assert (outcome.code, outcome.out, outcome.err[:4]) == (2, "out --env\n", "err\n")
    assert project.sql("SELECT dbt_command, exit_code FROM observe.invocations").tuples == [("build", 2)]
    assert not project.sql("FROM observe.all_executions")
    assert project.observe.check().findings.column("detail") == ["dbt build exited with code 2."]


@pytest.mark.parametrize(("status", "kind"), [("pass", "failure"), ("error", "stale_source")])
def test_a_failed_freshness_check_is_found_when_its_file_leaves_the_source_out(
    cli, project, tmp_path, status, kind
):
    folder = write_run(tmp_path, 0, [], freshness=[{"unique_id": "source.shop.raw.other", "status": status}])
    written = json.loads((folder / "sources.json").read_text())
    (folder / "sources.json").write_text(json.dumps(written | {"elapsed_time": 0.4}))
    cli("observe", "run", "--", stand_in(tmp_path, f"mv {folder} target; exit 1"), "source", "freshness")
    assert project.observe.check().findings.column("kind") == [kind]


@pytest.mark.parametrize(
    ("file", "content"),
    [("martlet.duckdb", "no database"), ("martlet.yml", "observe: {typo: 1}"), ("other", "")],
)
def test_trouble_in_recording_never_fails_a_good_run(cli, tmp_path, file, content):
    (tmp_path / file).write_text(content)
    dbt = stand_in(tmp_path, f"mv {write_run(tmp_path, 0, [model('orders')])} target")
    outcome = cli("observe", "run", "--", dbt, "build")
    assert (outcome.code, (tmp_path / "target").exists(), "Warning" in outcome.err) == (0, True, True)


def test_results_that_were_recorded_during_the_run_are_not_said_to_be_none(cli, project, tmp_path):
    project.observe.record(folder := write_run(tmp_path, 0, [model("orders")]))
    outcome = cli("observe", "run", "--no-profile", "--", stand_in(tmp_path, f"mv {folder} target"), "build")
    assert outcome.err == "Recorded dbt invocation run-0 in observe: the results were there already.\n"


def test_a_command_that_runs_nothing_records_nothing(cli, tmp_path):
    assert cli("observe", "run", "--", stand_in(tmp_path, "true"), "deps") == (0, "", "")
    assert not (tmp_path / "martlet.duckdb").exists()


def test_a_missing_dbt_is_an_error(cli):
    outcome = cli("observe", "run", "--", "./no-dbt", "build")
    assert outcome.code == 2 and "cannot be started" in outcome.err


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_is_passed_on_and_the_killed_run_is_recorded(project, tmp_path, number):
    manifest = write_run(tmp_path, 0, [model("orders")]) / "manifest.json"
    script = f"mkdir target; cp {manifest} target; echo '{{' > target/run_results.json"
    script += "; sleep 0.3; echo up; exec sleep 60"
    command = [sys.executable, "-m", "martlet", "observe", "run", "--", stand_in(tmp_path, script), "run"]

    def as_from_a_shell():
        signal.signal(number, signal.SIG_DFL)

    with subprocess.Popen(
        command, cwd=tmp_path, stdout=subprocess.PIPE, start_new_session=True, preexec_fn=as_from_a_shell
    ) as wrapper:
        wrapper.stdout.readline()
        wrapper.send_signal(number)
        assert wrapper.wait(30) == 128 + number
    sql = "SELECT command_invocation_id, dbt_command, exit_code FROM observe.invocations"
    assert project.sql(sql).tuples == [("run-0", "run", 128 + number)]
    assert project.observe.check().findings.column("detail") == [f"dbt run was ended by signal {number}."]


@pytest.mark.parametrize(
    ("words", "stored"),
    [
        ("--log-level debug build", ("build", None)),
        ("--debug test -t test", ("test", "test")),
        ("-t run build -s test", ("build", "run")),
        ("run -tci", ("run", "ci")),
    ],
)
def test_a_crash_is_recorded_however_the_command_is_spelled(cli, project, tmp_path, words, stored):
    cli("observe", "run", "--", stand_in(tmp_path, "exit 2"), *words.split())
    assert project.sql("SELECT dbt_command, target_name FROM observe.invocations").tuples == [stored]
