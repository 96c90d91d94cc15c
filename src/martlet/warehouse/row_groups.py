"""How many rows DuckDB gathers, uncompressed, before it compresses and writes them."""

from __future__ import annotations

from collections.abc import Sequence

from martlet.core.sources import SourceFile

# Small groups stay in the CPU's cache and reuse its memory.
USUAL_GROUP_ROWS = 32_768
_VECTOR_ROWS = 2048
_GROUP_BYTES = 2**28
_SAMPLE_BYTES = 2**21


def group_rows_for(files: Sequence[SourceFile]) -> int:
    """Fewer for a large input of long lines, whose groups would spill to disk before they were full."""
    if sum(file.size_bytes for file in files) < _GROUP_BYTES:
        return USUAL_GROUP_ROWS
    largest = max(files, key=lambda file: file.size_bytes)
    if largest.format != "json":
        return USUAL_GROUP_ROWS
    with largest.open() as content:
        sample = content.read(_SAMPLE_BYTES)
    fitting = sample.count(b"\n") * _GROUP_BYTES // len(sample)
    return min(USUAL_GROUP_ROWS, max(1, fitting // _VECTOR_ROWS) * _VECTOR_ROWS)
