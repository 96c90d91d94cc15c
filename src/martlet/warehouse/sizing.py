"""Fits DuckDB's row groups and threads to its memory. What a thread is working on cannot spill to disk."""

from math import isqrt

VECTOR_ROWS = 2048
# Small groups stay in the CPU's cache and reuse its memory.
_MOST_GROUP_ROWS = 32_768
_GROUP_BYTES = 2**28
_ONE_THREAD_BYTES = 120 * 10**6
_VECTORS_A_THREAD = 4


def group_rows(row_bytes: int) -> int:
    """Rows wait uncompressed until their group is full, so long ones would spill to disk first.

    >>> group_rows(1000), group_rows(32 * 1024), group_rows(10**6)
    (32768, 8192, 2048)
    """
    return min(_MOST_GROUP_ROWS, max(1, _GROUP_BYTES // row_bytes // VECTOR_ROWS) * VECTOR_ROWS)


def reading_threads(memory_bytes: int) -> int:
    return max(1, memory_bytes // _ONE_THREAD_BYTES)


def loading_threads(memory_bytes: int, row_bytes: int) -> int:
    """Parsing files takes more. These grow more slowly than memory, so that a higher limit gives each more.

    >>> [loading_threads(gb * 10**9, 1000) for gb in (2, 8, 32)], loading_threads(2 * 10**9, 100_000)
    ([4, 8, 16], 2)
    """
    by_rows = memory_bytes // (_VECTORS_A_THREAD * VECTOR_ROWS * row_bytes)
    return max(1, min(isqrt(reading_threads(memory_bytes)), by_rows))
