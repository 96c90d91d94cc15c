"""Data in Parquet and DuckDB files, and sizes that were saved."""

from datetime import date, datetime

import duckdb
import pytest

from martlet import InputError, Project
from tests.rig.tiers import mostly_slow
from tests.sizes.tables import add_blocks

# A value, and its logical bytes by Google's table of data type sizes.
WEIGHTS = {
    "true": 1,
    "1::TINYINT": 8,
    "1.5::FLOAT": 8,
    "DATE '2026-01-01'": 8,
    "TIME '10:00'": 8,
    "TIMESTAMPTZ '2026-01-01'": 8,
    "1::DECIMAL(38, 9)": 16,
    "1::DECIMAL(4, 2)": 16,
    "1::DECIMAL(30, 0)": 32,
    "1::DECIMAL(18, 10)": 32,
    "INTERVAL 1 DAY": 16,
    "''": 2,
    "'hé😀'": 9,
    r"'\x00\xFF'::BLOB": 4,
    """'{"a":  [1, 2]}'::JSON""": 11,
    "uuid()": 38,
    "['a', NULL, 'bc']": 7,
    "[]::INT[]": 0,
    "{'a': 1, 'b''c': {'d': 'xy', 'e': NULL::INT}}": 12,
    "[{'k': [1, 2]}, {'k': [3]}]": 24,
    "[MAP {'ab': 1}]": 12,
}
OLD = """job_partition,project_id,dataset,table,field,table_partition,size_in_bytes
2021-05-01T00:00:00,p,d,t,a,2021-05-01T00:00:00,1200
2021-05-13T00:00:00,p,d,t,a,2021-05-13T00:00:00,34
"""


def sizes(found):
    return {row["field"]: row["size_in_bytes"] for row in found.rows}


@pytest.mark.parametrize("name", ["it's [1].parquet", "shop.duckdb"])
def test_each_type_weighs_what_it_would_in_bigquery(project, tmp_path, name):
    with duckdb.connect(tmp_path / "shop.duckdb") as db:
        listed = ", ".join(f"{value} AS c{n}" for n, value in enumerate(WEIGHTS))
        db.execute(f"CREATE TABLE t AS SELECT {listed} FROM range(3); INSERT INTO t DEFAULT VALUES")
        db.execute("CREATE VIEW v AS FROM t")
        db.table("t").write_parquet(str(tmp_path / "it's [1].parquet"))
    found = project.sizes.measure(tmp_path / name)
    assert dict(zip(WEIGHTS, found.rows.column("size_in_bytes"), strict=True)) == {
        value: 3 * size for value, size in WEIGHTS.items()
    }
    assert set(found.rows.column("partition_rows")) == {4}


def test_leaves_and_files_that_are_named_alike(project, tmp_path):
    for folder in ("a/2026", "b/2026"):
        (tmp_path / folder).mkdir(parents=True)
        data = duckdb.sql("SELECT [{'id': 1, 'tags': ['x', 'yz']}] AS source")
        data.write_parquet(str(tmp_path / folder / "part.parquet"))
    found = project.sizes.measure([tmp_path / "a", tmp_path / "b"], nested=True)
    assert sizes(found) == {"source.id": 8, "source.tags": 7}
    daily = project.sql("SELECT dataset, field, size_in_bytes FROM sizes.daily_column_sizes ORDER BY 1")
    assert daily.tuples == [("a/2026", "source", 15), ("b/2026", "source", 15)]


@pytest.mark.parametrize(
    "text",
    [
        OLD,
        f"Sizes of May\n{OLD}".replace(",", ";").replace("\n", "\r\n\r\n").replace("job_p", "Job P"),
        OLD.replace("2021-05-13T00:00:00", "13.05.2021 00:00").replace("1200", '"1,200"'),
        OLD + OLD,
    ],
)
def test_the_originals_file_is_never_taken_for_a_whole_table(project, tmp_path, text):
    (tmp_path / "old.csv").write_text(text, newline="")
    for full_refresh in (False, True):
        project.sizes.build(tmp_path / "old.csv", full_refresh=full_refresh)
    assert [(row["size_in_bytes"], row["covers"]) for row in project.sizes.top()] == [(1234, "2 partitions")]
    assert project.sql("SELECT DISTINCT accuracy FROM sizes.column_sizes").tuples == [("UPPER_BOUND",)]
    assert not project.sql("FROM sizes.daily_column_sizes")


def test_our_own_file_gives_back_the_same_history(stub, project, tmp_path):
    table = add_blocks(stub)
    stub.add_weighed("p.d.ranged", "k INT64", [{"k": -5}], by="k", unit=(-10, 10, 10))
    for day, hour, partition in ((3, 1, None), (3, 2, None), (4, 1, "20210501"), (5, 1, None)):
        table.add({"height": day, "mined": datetime(2021, 5, 1)})
        options = {"output": tmp_path / "size.csv", "write_disposition": "append", "partition": partition}
        project.sizes.measure("bigquery://p", now=datetime(2021, 5, day, hour), **options)
    other = Project(tmp_path, warehouse=tmp_path / "other.duckdb")
    other.sizes.build(tmp_path / "size.csv")
    everything = "FROM sizes.column_sizes ORDER BY ALL"
    assert other.sql(everything) == project.sql(everything)


def test_a_storage_export_is_dated_by_its_name(project, tmp_path):
    path = tmp_path / "bq-results-20260301-101500.csv"
    path.write_text(
        "PROJECT_ID,TABLE_SCHEMA,TABLE_NAME,ACTIVE_LOGICAL_BYTES,DELETED\np,d,t,70,false\np,d,t,9,true\n"
    )
    project.sizes.build(path)
    columns = "size_date, active_logical_bytes, active_physical_bytes, storage_billing_model"
    assert project.sql(f"SELECT {columns} FROM sizes.table_storage").tuples == [
        (date(2026, 3, 1), 70, None, None)
    ]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (OLD.replace(",34", ",-34"), "row 2 below the header has a negative size_in_bytes"),
        (OLD.replace(",a,", ",,"), "has no field"),
        (OLD.replace(",34", ",many"), 'cannot read "many"'),
        (OLD.replace("dataset", "schema"), "has no column dataset"),
        ('{"project_id": "p", "table_schema": "d", "table_name": "", "active_logical_bytes": 1}', "no table"),
        ("shoe,size\nboot,9\n", "holds no saved column sizes"),
        ("PAR1 cut short", "bad.csv"),
        ("12345678DUCK cut short", "cannot be opened"),
    ],
)
def test_a_bad_file_is_named_and_nothing_is_kept(project, tmp_path, text, words):
    (tmp_path / "bad.csv").write_text(text)
    with pytest.raises(InputError, match=words):
        project.sizes.build(tmp_path / "bad.csv")
    assert not (tmp_path / "martlet.duckdb").exists()


def test_names_in_capitals_change_nothing(project, tmp_path):
    row = "'p' AS PROJECT_ID, 'd' AS TABLE_SCHEMA, 't' AS TABLE_NAME, 7 AS ACTIVE_LOGICAL_BYTES"
    duckdb.sql(f"SELECT {row}").write_parquet(str(tmp_path / "STORAGE.PARQUET"))
    duckdb.sql("SELECT 1 AS id").write_parquet(str(tmp_path / "ORDERS.PARQUET"))
    project.sizes.build(tmp_path)
    assert project.sql("SELECT active_logical_bytes FROM sizes.table_storage").tuples == [(7,)]
    assert project.sql('SELECT "table", size_in_bytes FROM sizes.column_sizes').tuples == [("ORDERS", 8)]


def test_two_files_never_add_up_to_one_table(project, tmp_path):
    for folder in ("a", "b"):
        (tmp_path / folder).mkdir()
        with duckdb.connect(tmp_path / folder / "shop.duckdb") as db:
            db.execute("CREATE TABLE t AS SELECT 1 AS id")
    with pytest.raises(InputError, match=r"a/shop.duckdb and .*b/shop.duckdb would both be shop.main.t"):
        project.sizes.build([tmp_path / "a/shop.duckdb", tmp_path / "b/shop.duckdb"])
    project.sizes.build([tmp_path / "a/shop.duckdb", tmp_path / "b/../a/shop.duckdb"])
    assert project.sizes.top().column("size_in_bytes") == [8]


STORAGE = (
    "measured_at,project_id,table_schema,table_name,deleted,active_logical_bytes,active_physical_bytes\n"
)
EVENING = "2026-03-01 18:00,p,d,t,false,70,7\n2026-03-01 18:00,p,d,t,true,9,100\n"
MORNING = "2026-03-01 06:00,p,d,t,false,50,5\n2026-03-01 06:00,p,d,t,true,9,100\n"


@pytest.mark.parametrize("texts", [[EVENING + MORNING], [MORNING, EVENING], [EVENING, MORNING]])
def test_a_day_keeps_its_last_storage_snapshot(project, tmp_path, texts):
    for number, text in enumerate(texts):
        (tmp_path / f"{number}.csv").write_text(STORAGE + text)
        project.sizes.build(tmp_path / f"{number}.csv")
    kept = project.sql("SELECT active_logical_bytes, active_physical_bytes FROM sizes.table_storage")
    assert kept.tuples == [(70, 107)]


@pytest.mark.parametrize("warehouse", mostly_slow(["martlet.duckdb", "bigquery://w"], "martlet.duckdb"))
def test_a_saved_file_does_not_replace_a_later_run(stub, tmp_path, monkeypatch, warehouse):
    monkeypatch.chdir(tmp_path)
    project, table = Project(warehouse=warehouse), add_blocks(stub, by=None)
    project.sizes.measure("bigquery://p", now=datetime(2021, 5, 3, 6), output="morning.csv")
    table.add({"height": 4})
    project.sizes.measure("bigquery://p", now=datetime(2021, 5, 3, 18))
    project.sizes.build("morning.csv")
    assert {row["field"]: row["size_in_bytes"] for row in project.sizes.top()}["height"] == 32


def test_an_hourly_table_does_not_make_its_namesake_hourly(project, tmp_path):
    rows = ["2021-05-01,p,hourly,t,a,2021-05-01 07:00,1", "2021-05-01,p,daily,t,a,2021-05-01,1"]
    (tmp_path / "old.csv").write_text("\n".join([OLD.splitlines()[0], *rows]))
    project.sizes.build(tmp_path / "old.csv")
    ids = project.sql("SELECT partition_id FROM sizes.column_sizes ORDER BY dataset")
    assert ids.tuples == [("20210501",), ("2021050107",)]


def test_many_saved_files_are_read_together_and_a_bad_row_is_placed_in_its_own(project, tmp_path):
    def save(day, last):
        rows = [f"2021-05-{day:02},p,d,t,{field},,{size}" for field, size in (("a", day), ("b", last))]
        (tmp_path / f"{day}.csv").write_text("\n".join([OLD.splitlines()[0], *rows]))

    for day in range(1, 11):
        save(day, -1 if day == 7 else 100)
    with pytest.raises(InputError, match=r"/7\.csv: row 2 below the header has a negative"):
        project.sizes.build(tmp_path / "*.csv")
    save(7, 100)
    project.sizes.build(tmp_path / "*.csv")
    totals = project.sql("SELECT day(size_date), sum(size_in_bytes) FROM sizes.column_sizes GROUP BY 1")
    assert dict(totals.tuples) == {day: 100 + day for day in range(1, 11)}
