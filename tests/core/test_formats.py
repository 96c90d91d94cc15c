import csv
import io
import json
from datetime import date, datetime, timedelta
from decimal import Decimal

import pytest

from martlet.core.formats import as_csv, as_json, as_markdown, as_table
from martlet.core.rows import Rows

ROWS = Rows(
    ("text", "day", "usd"), [("=1+1", date(2026, 3, 1), -1234.5), ("<b>a|b</b>\x1b[2J\rx_y", None, None)]
)


def test_json_is_one_array_of_objects():
    rows = Rows(
        ("at", "n", "n", "nested"), [(datetime(2026, 3, 1, 10), Decimal("2.50"), float("nan"), {"a": [1]})]
    )
    assert json.loads(as_json(rows)) == [
        {"at": "2026-03-01T10:00:00Z", "n": 2.5, "n_3": None, "nested": {"a": [1]}}
    ]
    assert json.loads(as_json(Rows(("a",), []))) == []


def test_csv_keeps_numbers_and_disarms_formulas():
    assert list(csv.reader(io.StringIO(as_csv(ROWS), newline=""))) == [
        ["text", "day", "usd"],
        ["'=1+1", "2026-03-01", "-1234.5"],
        ["<b>a|b</b>\x1b[2J\rx_y", "", ""],
    ]


def test_tables_hold_no_markup_or_terminal_codes():
    assert as_table(ROWS).splitlines()[2:] == [
        "=1+1                2026-03-01  -1,234.50",
        "<b>a|b</b> [2J x_y",
    ]
    assert as_markdown(ROWS).splitlines()[3].startswith(r"| \<b\>a\|b\</b\> \[2J x_y |")


def test_small_amounts_do_not_print_as_zero():
    assert as_table(Rows(("usd",), [(0.0000596046,)])).split()[-1] == "0.00005960"
    assert as_table(Rows(("share",), [(1.0,), (0.004,)])).split()[-1] == "0.004"


@pytest.mark.parametrize(
    ("values", "shown"),
    [
        ([1234.5, 0.004, -0.00006, 0.0], "1,234.50 0.004 -0.00006 0.00"),
        ([1e-15, 2e-15], "1e-15 2e-15"),
        ([float("nan"), 0.01234, float("inf")], "nan 0.01234 inf"),
        ([1e25, 1.5], "1e+25 1.50"),
        ([-(10**45)], "-1" + "0" * 45),
        ([timedelta(hours=-1), timedelta(minutes=90)], "-1:00:00 1:30:00"),
        ([timedelta(hours=-36)], "-1 day, -12:00:00"),
    ],
)
def test_a_table_neither_hides_nor_invents_an_amount(values, shown):
    assert as_table(Rows(("n",), [(value,) for value in values]), 40).split()[2:] == shown.split()


@pytest.mark.parametrize("digits", ["12345678901234567890.123456789", "0.000000001", "-100"])
def test_a_decimal_keeps_its_digits(digits):
    rows = Rows(("n", "nested"), [(Decimal(digits), {"a": [Decimal(digits)]})])
    assert as_json(rows) == f'[{{"n": {digits}, "nested": {{"a": [{digits}]}}}}]\n'
    assert as_csv(rows).splitlines()[1] == f'{digits},"{{""a"": [{digits}]}}"'
    assert as_table(rows).split()[4:] == [digits, '{"a":', f"[{digits}]}}"]


def test_text_cannot_reverse_the_digits_beside_it():
    rows = Rows(("name", "n"), [("a\N{RIGHT-TO-LEFT OVERRIDE}", 1900)])
    assert as_table(rows).split()[-2:] == ["a", "1900"]


def test_zero_has_no_sign():
    assert as_table(Rows(("ratio",), [(0 / -4,)])).split()[-1] == "0.00"


@pytest.mark.parametrize(
    ("columns", "keys"), [(("a", "a", "b"), ("a", "a_2", "b")), (("a", "a", "a_2"), ("a", "a_2_2", "a_2"))]
)
def test_columns_of_one_name_all_keep_their_values(columns, keys):
    rows, expected = Rows(columns, [(1, 2, 3)]), [dict(zip(keys, (1, 2, 3), strict=True))]
    assert json.loads(as_json(rows)) == expected
    assert list(rows) == rows.to_arrow().to_pylist() == expected
