"""Refuses a CSV file with a spreadsheet's row of totals, which would double every sum."""

from __future__ import annotations

import re

from martlet.core.errors import InputError
from martlet.core.sources import SourceFile
from martlet.warehouse.duck.csv_files import Header, edge_rows
from martlet.warehouse.duck.engine import DuckDB

_LABEL = re.compile(r"(?i)(grand |sub-?)?(totals?|sum):?")
_NUMBER = re.compile(r"[^\w(]{0,3}\d[\d.,'\s]*([eE][+-]?\d+)?[^\w)]{0,2}")
_DATE = re.compile(r"\d+[./-]\d+[./-]\d+.*")
# A total of rounded values is a little off the sum of what is shown.
_TOLERANCE = 0.005
# Ids 1, 2 and 3 add up by chance, so among so few rows one matching number is no proof.
_FEW_ROWS = 2


def refuse_total_rows(duck: DuckDB, file: SourceFile, header: Header, scan: str) -> None:
    """`scan` is from `scan_text`. It is read only if the first row or the last may be a total."""
    first, ending = edge_rows(file, header)
    # Notes may follow the totals.
    last = [row for row in ending if any(map(_NUMBER.fullmatch, row))][-1:]
    for row in (*first, *last):
        numbers = {n: cell for n, cell in enumerate(row) if _NUMBER.fullmatch(cell)}
        words = [cell for n, cell in enumerate(row) if cell and n not in numbers]
        if not numbers or words[1:] or any(map(_DATE.fullmatch, words)):
            continue
        is_labelled = any(map(_LABEL.fullmatch, words))
        if (is_labelled and row in last) or _adds_up(duck, scan, row, numbers, is_labelled):
            raise InputError(
                f'{file}: the row "{header.separator.join(row)[:80]}" looks like a total of the others. '
                "Remove it and any subtotals or, if it is data, move it to the middle."
            )


def _adds_up(duck: DuckDB, scan: str, row: list[str], numbers: dict[int, str], is_labelled: bool) -> bool:
    """Whether it is labelled or lacks what most rows have, and its numbers are the sums of theirs."""
    gaps = [f"2 * count(c{n}) >= count(*)" for n, cell in enumerate(row) if not cell]
    if not (gaps or is_labelled):
        return False
    matches = []
    for n, cell in numbers.items():
        readings = []
        for mark in ".,":
            own, each = (_number(text, mark) for text in (duck.dialect.string(cell), f"c{n}"))
            readings.append(f"abs(sum({each}) - 2 * {own}) < {_TOLERANCE} * abs({own})")
        matches.append(f"COALESCE({' OR '.join(readings)}, false)")
    stands_out = "true" if is_labelled else " OR ".join(gaps)
    query = f"SELECT count(*) - 1, {stands_out}, {', '.join(matches)} FROM {scan}"
    others, is_odd, *matched = duck.native_rows(query).tuples[0]
    return bool(is_odd) and (any if others > _FEW_ROWS else all)(matched)


def _number(text: str, decimal_mark: str) -> str:
    digits = f"regexp_replace({text}, '[^0-9eE{decimal_mark}-]', '', 'g')"
    return f"TRY_CAST(replace({digits}, ',', '.') AS DOUBLE)"
