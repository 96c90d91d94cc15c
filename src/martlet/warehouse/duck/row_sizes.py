"""Measures how long the rows of source files are, before the warehouse is opened."""

import glob
import json
from collections.abc import Sequence
from contextlib import closing, suppress

from isal import isal_zlib

from martlet.core.errors import MartletError
from martlet.core.sources import SourceFile
from martlet.warehouse.duck.engine import DuckDB
from martlet.warehouse.settings import DuckDBSettings

# Less text than this fits in memory, where it is quicker to keep until the build is saved.
_FITTING_BYTES = 2**29
_MOST_EXPANSION = 100
_SAMPLE_BYTES = 2**20


def row_bytes_of(files: Sequence[SourceFile], settings: DuckDBSettings) -> int:
    """The usual length of a row in the largest file. It is 1 where all the rows fit in memory."""
    sizes = [file.size_bytes for file in files]
    size_bytes = sum(sizes)
    if size_bytes * _MOST_EXPANSION < _FITTING_BYTES:
        return 1
    largest = files[sizes.index(max(sizes))]
    # A fault is for the real reader to explain.
    with suppress(MartletError):
        if largest.format == "avro":
            return 1
        is_parquet = largest.format == "parquet"
        row_bytes, expansion = _of_parquet(largest, settings) if is_parquet else _of_text(largest)
        if size_bytes * expansion >= _FITTING_BYTES:
            return max(1, row_bytes)
    return 1


def _of_parquet(file: SourceFile, settings: DuckDBSettings) -> tuple[int, float]:
    """A row's bytes as text, and those of all rows for each byte of the file."""
    with closing(DuckDB(settings)) as duck:
        scan = f"read_parquet({duck.dialect.string(glob.escape(file.key))})"
        row_bytes, rows = duck.native_rows(
            f"SELECT COALESCE(avg(strlen(CAST(sampled AS VARCHAR))), 0), (SELECT count(*) FROM {scan}) "
            f"FROM (FROM {scan} LIMIT 100) AS sampled"
        ).tuples[0]
    return int(row_bytes), row_bytes * rows / file.size_bytes


def _of_text(file: SourceFile) -> tuple[int, float]:
    with file.open() as content:
        sample = content.read(_SAMPLE_BYTES)
    if file.format == "text":
        rows = sum(unquoted.count(b"\n") for unquoted in sample.split(b'"')[::2])
    else:
        # A saved API response is one object, but with many rows inside.
        rows = _count_objects(sample.decode("latin-1")) or sample.count(b"\n")
    expansion = len(sample) / len(isal_zlib.compress(sample)) if file.gzipped else 1
    return len(sample) // max(1, rows), expansion


def _count_objects(text: str) -> int:
    decoder, count, end = json.JSONDecoder(), 0, 0
    with suppress(ValueError, RecursionError):
        while True:
            _, end = decoder.raw_decode(text, text.index("{", end))
            count += 1
    return count
