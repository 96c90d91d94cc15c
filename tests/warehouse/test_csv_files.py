"""CSV files in the SQL that `--print-sql` gives."""

import duckdb

JOBS = (
    "project_id,job_id,creation_time,job_type,state,total_bytes_billed\n"
    "p,a,2026-03-01 10:00:00 UTC,QUERY,DONE,10485760\n"
)


def printed(cli, tmp_path, content):
    (tmp_path / "jobs.csv").write_text(content, newline="")
    outcome = cli("cost", "build", "jobs.csv", "--print-sql")
    assert outcome.code == 0, outcome.err
    return outcome.out


def test_the_script_reads_a_file_with_a_title_in_place(cli, tmp_path):
    with duckdb.connect() as db:
        db.execute(printed(cli, tmp_path, f"Jobs of March\n\n{JOBS}"))
        assert db.sql("SELECT total_billed_bytes FROM cost.jobs").fetchall() == [(10485760,)]


def test_no_script_is_printed_for_a_file_that_needs_tidying(cli, tmp_path):
    (tmp_path / "jobs.csv").write_bytes(JOBS.replace("\n", "\r\n", 1).encode())
    result = cli("cost", "build", "jobs.csv", "--print-sql")
    assert (result.code, result.out) == (2, "")
    assert "jobs.csv: must be tidied" in result.err
