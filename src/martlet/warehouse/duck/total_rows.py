"""Refuses a CSV file with a spreadsheet's totals, subtotals or closing notes, which would count as data."""

import re
from itertools import accumulate, takewhile

from martlet.core.errors import InputError
from martlet.core.sources import SourceFile
from martlet.warehouse.duck.csv_files import Header, edge_rows, line_blocks
from martlet.warehouse.duck.engine import DuckDB

_LABEL = re.compile(r"(?i)(grand |sub-?)?(totals?|sum):?")
_BARE_TOTAL = r"(?i)(grand |sub[- ]?)?totals?:?"
_NAMED_TOTAL = r"(?i)^(sub-?)?totals?\b|\b(sub-?)?totals?:?$"
_WORDS = r"^\D*\pL"
# A footnote's mark, a heading such as "Source: ", or two words in lower case, which few names have.
_PROSE = r"^[*#©†]|\pL: |(?:^| )\p{Ll}{2,} (?:.* )?\p{Ll}{2,}"
_NUMBER = re.compile(r"[^\w(]{0,3}\d[\d.,'\s]*([eE][+-]?\d+)?[^\w)]{0,2}")
_DATE = re.compile(r"\d+[./-]\d+[./-]\d+.*")
# A total of rounded values is a little off the sum of what is shown.
_TOLERANCE = 0.005
# Ids 1, 2 and 3 add up by chance, so among so few rows one matching number is no proof.
_FEW_ROWS = 2


def refuse_total_rows(duck: DuckDB, file: SourceFile, header: Header, scan: str) -> None:
    """`scan` is from `scan_text`. It is read only if the file's text gives cause."""
    first, ending = edge_rows(file, header)
    if row := _edge_total(duck, scan, first, ending):
        problem = (
            "a total of the others. Remove it and any subtotals or, if it is data, move it to the middle"
        )
    elif _says_total(file, header) and (row := _subtotal(duck, scan, len(header.names), [*first, *ending])):
        problem = "a total of the rows above it. Remove every subtotal or, if it is data, reword its label"
    elif row := _note(duck, scan, ending):
        problem = "a note below the table. Remove it or, if it is data, move it to the middle"
    else:
        return
    raise InputError(f'{file}: the row "{header.separator.join(row)[:80]}" looks like {problem}.')


def _edge_total(duck: DuckDB, scan: str, first: list[list[str]], ending: list[list[str]]) -> list[str] | None:
    # Notes may follow the totals.
    last = [row for row in ending if any(map(_NUMBER.fullmatch, row))][-1:]
    for row in (*first, *last):
        numbers = {n: cell for n, cell in enumerate(row) if _NUMBER.fullmatch(cell)}
        words = [cell for n, cell in enumerate(row) if cell and n not in numbers]
        if not numbers or words[1:] or any(map(_DATE.fullmatch, words)):
            continue
        is_labelled = any(map(_LABEL.fullmatch, words))
        if (is_labelled and row in last) or _adds_up(duck, scan, row, numbers, is_labelled):
            return row
    return None


def _says_total(file: SourceFile, header: Header) -> bool:
    """Whether the word is anywhere but in the header."""
    in_header = "".join(header.names).lower().count("total")
    so_far = accumulate(block.lower().count(b"total") for block in line_blocks(file))
    return any(count > in_header for count in so_far)


def _subtotal(duck: DuckDB, scan: str, width: int, sample: list[list[str]]) -> list[str] | None:
    """A shop may be called Total, so a label is not enough: its rows must lack a value or add up, or both."""
    string, cells = duck.dialect.string, [f"c{n}" for n in range(width)]
    labels = (f"CASE WHEN regexp_matches({cell}, {string(_NAMED_TOTAL)}) THEN {cell} END" for cell in cells)
    labelled = f"(SELECT *, COALESCE({', '.join(labels)}) AS label FROM {scan})"
    # A dated row that adds up, such as the last line of an invoice, is data that a filter may want.
    is_undated = not any(_DATE.fullmatch(cell) for row in sample for cell in row)
    gaps = " OR ".join(f"{cell} IS NULL" for cell in cells)
    suspects = f"FROM {labelled} WHERE ({is_undated} OR {gaps}) AND label IS NOT NULL LIMIT 1"
    if not duck.native_rows(suspects):
        return None
    facts = ", ".join(
        f"[bool_and({cell} IS NOT NULL OR label IS NOT NULL), "
        f"bool_or(label IS NOT NULL AND regexp_full_match({cell}, {string(_NUMBER.pattern)}))]"
        for cell in cells
    )
    required, numbers = [], []
    for n, (is_full, has_number) in enumerate(duck.native_rows(f"SELECT {facts} FROM {labelled}").tuples[0]):
        is_date = any(_DATE.fullmatch(row[n]) for row in sample)
        required += [cells[n]] if is_full or is_date else []
        numbers += [cells[n]] if has_number and not is_date else []
    if not numbers:
        return None
    # A run is a labelled row and the rows since the one before.
    run = "count(label) OVER (ROWS UNBOUNDED PRECEDING) - (label IS NOT NULL)::INT"
    own = "FILTER (label IS NOT NULL)"
    matches = [
        " OR ".join(_is_half(f"sum({each}) {own}", each) for each in (_number(cell, mark) for mark in ".,"))
        for cell in numbers
    ]
    query = f"""
        WITH runs AS (
          SELECT run, min(label) AS name, first([{", ".join(cells)}]) {own} AS cells, count(*) - 1 AS others,
            bool_or({" OR ".join(f"{cell} IS NULL" for cell in required) or "false"}) {own} AS has_gap,
            [{", ".join(matches)}] AS matches
          FROM (SELECT *, {run} AS run FROM {labelled}) GROUP BY run HAVING name IS NOT NULL)
        SELECT cells FROM runs
        QUALIFY (bool_and(has_gap) OVER (PARTITION BY name)
            AND (regexp_full_match(name, {string(_BARE_TOTAL)}) OR list_bool_or(matches)))
          OR ({is_undated} AND others > 1 AND bool_and(COALESCE(list_bool_and(matches), false)) OVER ())
        ORDER BY run LIMIT 1"""
    return next(([cell or "" for cell in row] for (row,) in duck.native_rows(query).tuples), None)


def _note(duck: DuckDB, scan: str, ending: list[list[str]]) -> list[str] | None:
    """A mostly empty closing row that starts with words among numbers or dates, or with prose among names."""
    sparse = list(takewhile(lambda row: 2 * sum(map(bool, row)) <= len(row), reversed(ending)))
    for row in reversed(sparse):
        n, cell = next((n, cell) for n, cell in enumerate(row) if cell)
        kinds = [_WORDS] if any(map(_NUMBER.fullmatch, row)) else [_WORDS, _PROSE]
        if not (re.search(r"[^\W\d]{2}", cell) and ending[len(sparse) :]):
            continue
        filled = " + ".join(f"(c{n} IS NOT NULL)::INT" for n in range(len(row)))
        stands_out = " OR ".join(
            f"(regexp_matches({duck.dialect.string(cell)}, {pattern}) "
            f"AND count_if(regexp_matches(c{n}, {pattern})) <= {len(sparse)})"
            for pattern in map(duck.dialect.string, kinds)
        )
        is_emptiest = f"count_if({filled} <= {sum(map(bool, row))}) <= {len(sparse)}"
        query = f"SELECT count(c{n}) > {len(sparse)} AND {is_emptiest} AND ({stands_out}) FROM {scan}"
        if duck.native_rows(query).tuples[0][0]:
            return row
    return None


def _adds_up(duck: DuckDB, scan: str, row: list[str], numbers: dict[int, str], is_labelled: bool) -> bool:
    """Whether it is labelled or lacks what most rows have, and its numbers are the sums of theirs."""
    gaps = [f"2 * count(c{n}) >= count(*)" for n, cell in enumerate(row) if not cell]
    if not (gaps or is_labelled):
        return False
    matches = []
    for n, cell in numbers.items():
        own = duck.dialect.string(cell)
        readings = (_is_half(_number(own, mark), _number(f"c{n}", mark)) for mark in ".,")
        matches.append(f"COALESCE({' OR '.join(readings)}, false)")
    stands_out = "true" if is_labelled else " OR ".join(gaps)
    query = f"SELECT count(*) - 1, {stands_out}, {', '.join(matches)} FROM {scan}"
    others, is_odd, *matched = duck.native_rows(query).tuples[0]
    return bool(is_odd) and (any if others > _FEW_ROWS else all)(matched)


def _is_half(own: str, each: str) -> str:
    """A total is half of the sum that includes it."""
    return f"abs(sum({each}) - 2 * {own}) < {_TOLERANCE} * abs({own})"


def _number(text: str, decimal_mark: str) -> str:
    digits = f"regexp_replace({text}, '[^0-9eE{decimal_mark}-]', '', 'g')"
    return f"TRY_CAST(replace({digits}, ',', '.') AS DOUBLE)"
