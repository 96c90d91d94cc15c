"""The recorded answers of dbt_metrics 0.1 and 1.5, corrected where the package is wrong."""

import csv
import json
from datetime import date, datetime
from pathlib import Path

import pytest
import sqlglot

from martlet import InputError, Project
from martlet.metrics import request as requests
from martlet.metrics.catalog import Catalog
from martlet.metrics.compiler import compile_request
from martlet.metrics.settings import MetricsSettings
from tests.metrics.engines import ENGINES, Refused, assert_same_rows, engine, source
from tests.rig.tiers import mostly_slow

_FILE = Path(__file__).parents[3] / "shared" / "data" / "metrics" / "cases.json"
CASES = json.loads(_FILE.read_text()) if _FILE.exists() else []
each_case = pytest.mark.parametrize("case", CASES, ids=[case["id"] for case in CASES])
_READERS = {
    "integer": int,
    "text": str,
    "boolean": "true".__eq__,
    "double precision": float,
    "date": date.fromisoformat,
    "timestamp": datetime.fromisoformat,
}


@pytest.fixture(scope="module", params=mostly_slow(ENGINES, "duckdb"))
def run(request, public_data):
    folder, tables = public_data / "metrics" / "tables", {}
    for name, kinds in json.loads((folder / "types.json").read_text()).items():
        with (folder / f"{name}.csv").open() as file:
            rows = [
                [_READERS[k](r[c]) if r[c] else None for c, k in kinds.items()] for r in csv.DictReader(file)
            ]
        tables[name] = kinds, rows
    with engine(request.param, tables, request) as execute:
        yield request.param, execute


def request_of(case):
    query = dict(case["query"])
    names = query.pop("metrics")
    if case["api"] == "develop":
        return requests.develop({"metrics": case["metrics"]}, names, **query)
    return getattr(requests, case["api"])(names[0] if case["api"] == "metric" else names, **query)


def compiled(case, dialect):
    variables = case.get("vars") or {}
    settings = MetricsSettings(
        calendar=variables.get("dbt_metrics_calendar_model"),
        calendar_dimensions=tuple(variables.get("custom_calendar_dimension_list", ())),
    )
    catalog = Catalog() if case["api"] == "develop" else Catalog.from_yaml({"metrics": case["metrics"]})
    return compile_request(request_of(case), catalog, dialect, source, settings)


def assert_answers(case, columns, rows):
    assert sorted(columns) == sorted(case["columns"])
    assert_same_rows([[row[columns.index(name)] for name in case["columns"]] for row in rows], case["rows"])


@each_case
def test_each_engine_gives_the_recorded_answer(case, run):
    dialect, execute = run
    if case.get("error"):
        with pytest.raises((InputError, Refused)):
            execute(compiled(case, dialect).sql)
    else:
        assert_answers(case, *execute(f"SELECT * FROM {compiled(case, dialect).subquery}"))


@pytest.mark.parametrize("dialect", ["snowflake", "redshift", "databricks"])
def test_the_dialects_that_cannot_run_here_parse(dialect, public_data):
    for case in CASES:
        if case["id"].startswith("edge") and not case.get("error"):
            names = sqlglot.parse_one(compiled(case, dialect).sql, dialect).named_selects
            assert [name.lower() for name in names] == case["columns"]


def test_the_library_gives_the_same_answers_from_the_csv_files(public_data, tmp_path):
    tables = {path.stem: str(path) for path in (public_data / "metrics" / "tables").glob("*.csv")}
    for case in CASES:
        if case["id"].startswith("edge") and not case.get("error"):
            (tmp_path / "metrics.yml").write_text(json.dumps({"metrics": case["metrics"]}))
            (tmp_path / "dbt_project.yml").write_text(json.dumps({"vars": case.get("vars")}))
            rows = Project(tmp_path, settings={"metrics": {"tables": tables}}).metrics.run(request_of(case))
            assert_answers(case, rows.columns, rows.tuples)
