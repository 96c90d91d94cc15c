from contextlib import closing

import duckdb
import pytest

from martlet.core.sources import SourceFile
from martlet.warehouse.duck.engine import DuckDB
from martlet.warehouse.duck.row_sizes import row_bytes_of
from martlet.warehouse.settings import DuckDBSettings


@pytest.mark.parametrize(
    ("line_bytes", "file_bytes", "expected"), [(1024, 2**30, 1024), (2**22, 2**30, 2**20), (2**16, 2**27, 1)]
)
def test_lines_are_measured_in_a_large_input_only(tmp_path, line_bytes, file_bytes, expected):
    line = b'{"query": "%b"}\n' % (b"x" * (line_bytes - 14))
    with (path := tmp_path / "log.json").open("wb") as file:
        file.write(line * (2**22 // line_bytes))
        # The rest is a hole, which takes no disk.
        file.truncate(file_bytes)
    assert row_bytes_of([SourceFile(path)], DuckDBSettings()) == expected


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("jobs.parquet", "FORMAT parquet"),
        ("jobs.csv", "DELIMITER ';'"),
        ("jobs.csv.gz", "COMPRESSION gzip"),
        ("jobs.json", "ARRAY true"),
        ("jobs.json.gz", "FORMAT json, COMPRESSION gzip"),
    ],
)
def test_long_rows_are_found_in_each_format_by_their_unpacked_size(tmp_path, name, options):
    filler = "(SELECT string_agg(repeat(md5(CAST(n * 50 + k AS TEXT)), 12)) FROM range(50) t(k))"
    query = f"""'select {{"a"}}' || chr(10) || {filler}"""
    duckdb.execute(
        f"COPY (SELECT n, {query} AS query FROM range(200) t(n)) TO '{tmp_path / name}' ({options})"
    )
    # Each copy holds 200 rows of 19 KB, and 512 MiB fit in memory.
    file = SourceFile(tmp_path / name)
    assert row_bytes_of([file] * 100, DuckDBSettings()) == 1
    assert row_bytes_of([file] * 200, DuckDBSettings()) == pytest.approx(19_300, rel=0.05)


@pytest.mark.parametrize(
    "start", [b"Obj\x01", b'{"jobs": [\n' + b'{"id": "p:US.job"},\n' * 60_000], ids=["avro", "api"]
)
def test_a_file_whose_rows_cannot_be_counted_is_not_taken_for_one_long_row(tmp_path, start):
    with (path := tmp_path / "export").open("wb") as file:
        file.write(start)
        file.truncate(2**30)
    assert row_bytes_of([SourceFile(path)], DuckDBSettings()) < 100


@pytest.mark.parametrize(
    ("settings", "write", "threads"),
    [
        ({}, True, 4),
        ({}, False, 16),
        ({"memory_limit": "8GB"}, True, 8),
        ({"memory_limit": "1TB"}, True, 32),
    ],
)
def test_a_machine_of_32_cores_uses_those_that_memory_allows(tmp_path, monkeypatch, settings, write, threads):
    connect = duckdb.connect
    monkeypatch.setattr(duckdb, "connect", lambda config: connect(config={"threads": 32, **config}))
    with closing(DuckDB(DuckDBSettings(**settings), tmp_path / "store.duckdb", write=write)) as duck:
        assert duck.native_rows("SELECT current_setting('threads')").tuples == [(threads,)]
