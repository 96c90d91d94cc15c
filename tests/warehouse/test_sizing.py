from contextlib import closing

import duckdb
import pytest

from martlet.core.sources import SourceFile
from martlet.warehouse.duck.engine import DuckDB
from martlet.warehouse.settings import DuckDBSettings
from martlet.warehouse.sizing import row_bytes_of


@pytest.mark.parametrize(
    ("line_bytes", "file_bytes", "expected"), [(1024, 2**30, 1024), (2**22, 2**30, 2**21), (2**16, 2**27, 1)]
)
def test_lines_are_measured_in_a_large_input_only(tmp_path, line_bytes, file_bytes, expected):
    line = b'{"query": "%b"}\n' % (b"x" * (line_bytes - 14))
    with (path := tmp_path / "log.json").open("wb") as file:
        file.write(line * (2**22 // line_bytes))
        # The rest is a hole, which takes no disk.
        file.truncate(file_bytes)
    assert row_bytes_of([SourceFile(path)]) == expected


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
