from dataclasses import replace
from datetime import date, timedelta

import duckdb
import pytest
from hypothesis import given
from hypothesis import strategies as st

from martlet import InputError, Project, WarehouseError
from martlet.core.rows import Rows
from martlet.core.sources import SourceFile
from martlet.core.types import Column, parse_type
from martlet.runner.build import building
from martlet.runner.mart import Mart
from martlet.runner.model import Model
from martlet.runner.result import BuildOptions
from martlet.warehouse.duck.engine import DuckDB
from tests.cost import logs

COLUMNS = (Column("day", parse_type("DATE")), Column("n", parse_type("INT64")))
AROUND = """SELECT a.day, SUM(b.n) * @factor AS n
FROM (SELECT DISTINCT day FROM seen WHERE day BETWEEN @start_date AND @end_date) AS a
JOIN seen AS b ON b.day BETWEEN DATE_SUB(a.day, INTERVAL 2 DAY) AND DATE_ADD(a.day, INTERVAL 1 DAY)
GROUP BY a.day"""
MODELS = {
    "seen": Model("seen", "", "history", "", COLUMNS, "day"),
    "around": Model("around", AROUND, "window", "", COLUMNS, "day", lookback_days=2, lookahead_days=1),
    "total": Model("total", "SELECT SUM(n) AS n FROM around"),
    "other": Model("other", "SELECT COUNT(*) AS n FROM seen", "view"),
}
START = date(2026, 1, 1)


def build(project, rows=(), factor=1, models=MODELS, **options):
    dated = Rows(("day", "n"), [(START + timedelta(day), n) for day, n in rows])
    with (
        building(
            project.workspace, Mart("m", models, {"factor": factor}), BuildOptions(**options)
        ) as running,
        running.warehouse.staged_rows(COLUMNS, dated) as query,
    ):
        running.add("seen", query, running.warehouse)
        return {step["model"]: step["dates"] for step in running.finish().steps}


@given(
    st.lists(st.lists(st.tuples(st.integers(0, 90), st.integers(0, 3)), unique=True, max_size=25), max_size=3)
)
def test_windows_and_slices_give_what_python_does(tmp_path_factory, monkeypatch, loads):
    monkeypatch.setattr(DuckDB, "most_window_rows", 3)
    project = Project(tmp_path_factory.mktemp("runner"))
    for rows in [[], *loads]:
        build(project, rows)
    seen = {row for rows in loads for row in rows}
    expected = {
        (START + timedelta(day), sum(n for d, n in seen if day - 2 <= d <= day + 1)) for day, _ in seen
    }
    assert sorted(project.sql("FROM m.around").tuples) == sorted(expected)


@pytest.mark.parametrize(("held_bytes", "starts"), [(0, 1), (10**9, 3)])
def test_days_that_hold_long_values_get_slices_of_their_own(project, held_bytes, starts):
    sql = "SELECT day, UNIX_DATE(@start_date) AS n FROM seen WHERE day BETWEEN @start_date AND @end_date"
    models = MODELS | {
        "around": replace(MODELS["around"], sql=sql, weighed_by="held"),
        "held": Model("held", f"SELECT day, {held_bytes} AS held_bytes FROM seen", "inline"),
    }
    build(project, [(0, 1), (1, 1), (2, 1)], models=models)
    assert project.sql("SELECT count(*), count(DISTINCT n) FROM m.around").tuples == [(3, starts)]


def test_only_what_a_change_reaches_is_rebuilt(project):
    build(project, [(0, 1), (30, 1)])
    assert build(project, [(0, 1)]) == {}
    assert build(project, [(10, 1)]) == {"around": "2026-01-10 to 2026-01-13", "total": "all dates"}
    assert build(project, factor=2) == {"around": "all dates", "total": "all dates"}
    assert build(project, factor=2, models=MODELS | {"other": replace(MODELS["other"], kind="table")}) == {
        "other": "all dates"
    }
    assert project.sql("FROM m.total").tuples == [(6,)]


def test_a_late_row_zero_fills_the_days_after_it_in_a_date_limited_mart(tmp_path, monkeypatch):
    # The reports are stored, as in BigQuery.
    monkeypatch.setattr("martlet.cost.api.as_in_duckdb", dict)
    project = Project(tmp_path, env="dev")
    for name, days in {"first": ["01-01", "03-30"], "late": ["03-20"]}.items():
        jobs = [logs.v2(logs.Job(day, 1, f"2026-{day}T10:00:00")) for day in days]
        project.cost.build(logs.write_lines(tmp_path / f"{name}.json", jobs))
    reported = project.sql("SELECT day(report_date) FROM cost_dev.rpt_bigquery_usage_cost_daily ORDER BY 1")
    assert reported.tuples == [(day,) for day in range(20, 31)]


def test_a_dry_run_writes_nothing(project):
    assert set(build(project, [(0, 1)], dry_run=True)) == {"around", "total", "other"}
    assert not project.workspace.warehouse.exists()


def test_a_failing_model_undoes_the_whole_build(project):
    build(project, [(0, 1)])
    with pytest.raises(WarehouseError, match=r"total failed.*division by zero"):
        build(
            project,
            [(9, 5)],
            models=MODELS | {"total": Model("total", "SELECT 1 / (SUM(n) - 6) AS n FROM around")},
        )
    assert project.sql("SELECT sum(n) FROM m.seen").tuples == [(1,)]


def test_models_that_read_each_other_are_named(project):
    with pytest.raises(InputError, match="read each other"):
        build(project, models={"a": Model("a", "SELECT 1 FROM b"), "b": Model("b", "SELECT 1 FROM a")})


@pytest.mark.parametrize(
    ("sql", "words"),
    [
        ("DROP TABLE m.total; CREATE TABLE m.Total (mine INT)", "Martlet did not create it"),
        ("COMMENT ON TABLE m.seen IS 'Built by Martlet, store format 2.'", "Upgrade Martlet"),
    ],
)
def test_foreign_and_newer_tables_are_left_alone(project, sql, words):
    build(project, [(0, 1)])
    with duckdb.connect(project.workspace.warehouse) as connection:
        connection.execute(sql)
    with pytest.raises(WarehouseError, match=words):
        build(project, [(1, 1)])


def test_a_file_is_unread_until_it_is_remembered_as_it_now_is(project, tmp_path):
    def read(names, taken="abc"):
        files = [SourceFile(tmp_path / name) for name in names]
        with building(project.workspace, Mart("m", {"seen": MODELS["seen"]}, {}), BuildOptions()) as running:
            fresh = running.files.unread(files)
            running.files.remember([file for file in fresh if file.path.name in taken])
            running.finish()
        return "".join(file.path.name for file in fresh)

    for name in "abc":
        (tmp_path / name).write_text("1")
    assert [read("ab", taken="a"), read("ab"), read("ab"), read("a"), read("abc")] == ["ab", "b", "", "", "c"]
    (tmp_path / "b").write_text("22")
    assert [read("abc"), read("abc"), read("bc")] == ["b", "", ""]
    with duckdb.connect(tmp_path / "martlet.duckdb") as store:
        store.execute("DROP TABLE m.seen")
    assert [read("c"), read("abc")] == ["c", "ab"]
