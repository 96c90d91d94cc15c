"""Paths that go up and down again, through a folder whose name looks like a pattern."""

import pytest

from martlet import Project
from tests.cost import logs
from tests.ga4.export import event, write

SIZES = "job_partition,project_id,dataset,table,field,table_partition,size_in_bytes\n2026-03-01,p,d,t,{},,5\n"


@pytest.mark.parametrize(
    ("way", "found"),
    [("../link/../", "far"), *(pytest.param(way, "near", marks=pytest.mark.slow) for way in ("../", "/{}/"))],
)
@pytest.mark.parametrize("name", ["export [1]", pytest.param("what?", marks=pytest.mark.slow)])
def test_each_reader_gets_the_rows_of_the_file_that_was_named(tmp_path, monkeypatch, name, way, found):
    near, far = tmp_path / name, tmp_path / "far"
    for folder, mark in ((near, "near"), (far, "far")):
        (folder / "inner").mkdir(parents=True)
        write(folder / "events.json", [event(name=mark)])
        logs.write_lines(folder / "log.json", [logs.v2(logs.Job(mark))])
        (folder / "size.csv").write_text(SIZES.format(mark))
    (near / "link").symlink_to(far / "inner")
    monkeypatch.chdir(near / "inner")
    project, way = Project(tmp_path), way.format(near)
    project.ga4.build(way + "events.json")
    project.cost.build(way + "log.json")
    project.sizes.build(way + "size.csv")
    rows = project.sql("SELECT event_name, job_id, field FROM ga4.events, cost.jobs, sizes.column_sizes")
    assert rows.tuples == [(found, f"p:{found}", found)]
