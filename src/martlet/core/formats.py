"""Rows as text. Whatever users wrote stays text: no formula, markup or terminal code gets through."""

import csv
import math
import re
from collections.abc import Callable, Iterable
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from json.encoder import encode_basestring
from types import SimpleNamespace
from typing import Any

from martlet.core.dates import naive_utc
from martlet.core.rows import Rows

# From U+2028 on, these break the line or reverse the rest of it, digits and all.
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]+")
_MARKUP = re.compile(r"[\\`*\[\]<>|&~]|(?<![^\W_])_|_(?![^\W_])")
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_NUMBERS = (int, float, Decimal)


def printable(text: str) -> str:
    """On one line, and without the codes that a terminal would obey."""
    return _CONTROL.sub(" ", text)


def _text(value: Any) -> str:
    if value is None:
        return ""
    if isinstance(value, bool | list | tuple | dict):
        return _json(value)
    if isinstance(value, Decimal):
        digits = f"{value:f}"
        return digits.rstrip("0").removesuffix(".") if "." in digits else digits
    if isinstance(value, datetime):
        return naive_utc(value).isoformat() + "Z"
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, timedelta) and value.days < 0:
        # Python writes minus one hour as "-1 day, 23:00:00". In SQL too, each part has its own sign.
        return "-" + str(-value).replace(", ", ", -")
    return value.hex() if isinstance(value, bytes) else str(value)


def _json(value: Any) -> str:
    """The json module could write a decimal only as a float, which loses digits."""
    if isinstance(value, str):
        return encode_basestring(value)
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, int):
        return str(value)
    if isinstance(value, float):
        return str(value) if math.isfinite(value) else "null"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_json, value))}]"
    if isinstance(value, dict):
        return "{" + ", ".join([f"{_json(str(key))}: {_json(item)}" for key, item in value.items()]) + "}"
    return "null" if value is None else _text(value) if isinstance(value, Decimal) else _json(_text(value))


def as_json(rows: Rows) -> str:
    return "[" + ",\n ".join(map(_json, rows)) + "]\n"


def _csv_cell(value: Any) -> Any:
    if isinstance(value, str):
        return "'" + value if value.startswith(_FORMULA_STARTS) else value
    return f"{value:f}" if isinstance(value, Decimal) else _text(value)


def _csv_column(values: tuple[Any, ...]) -> Iterable[Any]:
    kinds = set(map(type, values)) - {type(None)}
    if kinds <= {int, float}:
        return values
    if kinds in ({str}, {date}):
        # Dimensions repeat, so each distinct value is worked out once.
        return map({value: _csv_cell(value) for value in set(values)}.__getitem__, values)
    return map(_csv_cell, values)


def as_csv(rows: Rows) -> str:
    # The writer quotes a lone CR only if CR is part of its line end, so that is swapped afterwards.
    lines: list[str] = []
    writer = csv.writer(SimpleNamespace(write=lines.append))
    writer.writerow(map(_csv_cell, rows.columns))
    writer.writerows(zip(*map(_csv_column, zip(*rows.tuples, strict=True)), strict=True))
    return "".join(line[:-2] + "\n" for line in lines)


def _rounded(value: float, decimals: int) -> str:
    """Only zero looks like zero, and no digits are made up beyond those that a float holds."""
    if abs(value) >= 1e16:
        return str(value)
    if value and not round(value, decimals):
        return format(Decimal(f"{value:.2g}"), "g")
    return f"{value:z,.{decimals}f}"


def _for_people(rows: Rows) -> tuple[list[list[str]], list[bool]]:
    """Columns of one-line text under their names, and whether each holds numbers."""
    columns, numeric = [], []
    for position, name in enumerate(rows.columns):
        values = [row[position] for row in rows.tuples]
        present = [value for value in values if value is not None]
        numeric.append(bool(present) and all(type(value) in _NUMBERS for value in present))
        floats = (value for value in present if isinstance(value, float) and math.isfinite(value))
        largest = max(map(abs, floats), default=0)
        # Enough decimals to show four digits of the largest, so that small amounts do not print as 0.00.
        decimals = min(12, 3 - math.floor(math.log10(largest))) if 0 < largest <= 1 else 2
        cells = (_rounded(value, decimals) if isinstance(value, float) else _text(value) for value in values)
        columns.append([printable(cell) for cell in (name, *cells)])
    return columns, numeric


def _padded(columns: list[list[str]], numeric: list[bool]) -> list[list[str]]:
    padded = []
    for cells, right in zip(columns, numeric, strict=True):
        width = max(3, *map(len, cells))
        padded.append([cell.rjust(width) if right else cell.ljust(width) for cell in cells])
    return [list(line) for line in zip(*padded, strict=True)]


def as_table(rows: Rows, most_cell_characters: int | None = None) -> str:
    columns, numeric = _for_people(rows)
    if most := most_cell_characters:
        columns = [
            [cell if is_number or len(cell) <= most else cell[: most - 1] + "…" for cell in cells]
            for cells, is_number in zip(columns, numeric, strict=True)
        ]
    header, *body = _padded(columns, numeric)
    return "".join(
        "  ".join(line).rstrip() + "\n" for line in (header, ["-" * len(h) for h in header], *body)
    )


def as_markdown(rows: Rows) -> str:
    columns, numeric = _for_people(rows)
    header, *body = _padded([[_MARKUP.sub(r"\\\g<0>", cell) for cell in cells] for cells in columns], numeric)
    rule = [
        "-" * (len(cell) - 1) + (":" if right else "-") for cell, right in zip(header, numeric, strict=True)
    ]
    return "".join(f"| {' | '.join(line)} |\n" for line in (header, rule, *body))


FORMATS: dict[str, Callable[[Rows], str]] = {
    "table": as_table,
    "json": as_json,
    "csv": as_csv,
    "markdown": as_markdown,
}
