"""A user's own model gives on DuckDB what ZetaSQL gives, or fails."""

import random
import re
from contextlib import closing, suppress
from datetime import datetime
from itertools import product
from pathlib import Path

import pytest
import sqlglot

from martlet import InputError, WarehouseError
from martlet.warehouse.duck.engine import DuckDB
from martlet.warehouse.duck.user_sql.calls import FUNCTIONS
from martlet.warehouse.duck.user_sql.parsing import ALIKE
from martlet.warehouse.query import Query, Table, TableName
from martlet.warehouse.settings import DuckDBSettings
from tests.rig import zeta
from tests.rig.agreement import comparable

ROWS = r"""
WITH t AS (
  SELECT CAST(1 AS INT64) AS id, 'Hello World a1 b22' AS s, '12' AS ns, 2.5 AS f, CAST(7 AS INT64) AS n,
    DATE '2026-01-04' AS d, DATE '2025-12-28' AS d2, TIMESTAMP '2026-03-08 02:30:59.9' AS ts,
    TIMESTAMP '2026-03-07 23:59:59.95' AS ts2, [3, 1, 2] AS a, TRUE AS b, 'x' AS g
  UNION ALL SELECT 2, '', '1.5', -0.5, -7, DATE '2024-12-30', DATE '2024-02-29',
    TIMESTAMP '2025-12-31 23:59:59.999999', TIMESTAMP '2026-01-01 00:00:00', [], FALSE, 'x'
  UNION ALL SELECT 3, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL
  UNION ALL SELECT 4, ' https://www.é.co.uk/a/b?x=1&y=%20#z ', ' 1e2', 1234.565, 0, DATE '2021-01-03',
    DATE '2021-01-02', TIMESTAMP '2021-01-03 12:00:00', TIMESTAMP '2020-06-30 12:00:00.5', [5, 5], TRUE, 'y'
  UNION ALL SELECT 5, 'a_b%c\\d,e\nf', '1_0', 0.5, 2, DATE '2026-01-31', DATE '2026-03-01',
    TIMESTAMP '2026-11-01 05:30:00', TIMESTAMP '2026-11-01 06:29:59.999', [0], FALSE, 'y'
), u AS (
  SELECT 1 AS id, [STRUCT('k' AS key, '1' AS value), STRUCT('j' AS key, '2' AS value)] AS ps,
    STRUCT(1.5 AS f, 'a' AS s) AS st
  UNION ALL SELECT 2, [], NULL
)
"""


def lines(file):
    return re.findall(r"(?m)^[^#\n].*", Path(__file__).with_name(file).read_text("utf-8"))


def cases(file):
    for line in lines(file):
        pieces = re.split("«(.*?)»", line)
        yield from map("".join, product(*(p.split("|") if n % 2 else [p] for n, p in enumerate(pieces))))


EXPRESSIONS, QUERIES = list(cases("expressions.txt")), list(cases("queries.txt"))
# ZetaSQL's build for tests cannot run these. The values follow BigQuery's reference.
BY_HAND = [
    ("SELECT APPROX_COUNT_DISTINCT(MOD(x, 1234)) FROM UNNEST(GENERATE_ARRAY(1, 5000)) AS x", 1234),
    ("SELECT APPROX_QUANTILES(x, 2) FROM UNNEST([1, 1, 1, 4, 5, 6, 7, 8, 9, 10]) AS x", [1, 5, 10]),
    ("SELECT APPROX_QUANTILES(DISTINCT x, 2) FROM UNNEST([1, 1, 1, 4, 5, 6, 7, 8, 9, 10]) AS x", [1, 6, 10]),
    ("SELECT APPROX_QUANTILES(x IGNORE NULLS, 100)[OFFSET(90)] FROM UNNEST(GENERATE_ARRAY(1, 10)) AS x", 9),
    ("SELECT MAX_BY(s, IF(id = 3, 9, id)) FROM t", None),
    ("SELECT MIN_BY(id, n) FROM t", 2),
    ("SELECT FORMAT_TIMESTAMP('%k|%l|%P', TIMESTAMP '2026-01-05 15:00:00')", "15| 3|pm"),
    ("SELECT PARSE_TIMESTAMP('%F %T', '2026-01-05 10:00:00', 'Europe/Paris')", datetime(2026, 1, 5, 9)),
]


@pytest.fixture(scope="module")
def duck():
    with closing(DuckDB(DuckDBSettings())) as engine:
        yield engine


def built(duck, sql):
    table = Table(TableName(None, "model"))
    duck.run(duck.dialect.rebuild(table, Query(ROWS + sql, by_user=True)), "model")
    return duck.native_rows("FROM model").tuples


@pytest.mark.parametrize("first", range(0, len(EXPRESSIONS), 40))
def test_expressions_agree(duck, first):
    some = EXPRESSIONS[first : first + 40]
    sql = f"SELECT id, {', '.join(f'{text} AS v{n}' for n, text in enumerate(some))} FROM t"

    def by_expression(rows):
        return dict(zip(["id", *some], zip(*comparable(rows), strict=True), strict=True))

    assert by_expression(built(duck, sql)) == by_expression(zeta.query(ROWS + sql)[1])


@pytest.mark.parametrize("sql", QUERIES)
def test_query_agrees(duck, sql):
    assert comparable(built(duck, sql)) == comparable(zeta.query(ROWS + sql)[1])


def drawn(chance, kind, depth):
    """The first way to write each kind holds no other."""
    ways = [line.partition(" ")[2] for line in lines("grammar.txt") if line.startswith(f"{kind} ")]
    text = chance.choice(ways) if depth else ways[0]
    text = re.sub("«(.*?)»", lambda choice: chance.choice(choice[1].split("|")), text)
    return re.sub(r"<([A-Z]|part|zone)>", lambda inner: drawn(chance, inner[1], max(0, depth - 1)), text)


@pytest.mark.slow
def test_random_nested_queries_agree(duck):
    chance, compared = random.Random(0), 0
    for sql in (drawn(chance, "Q", 3) for _ in range(100)):
        with suppress(zeta.Rejected):
            expected = comparable(zeta.query(ROWS + sql)[1])
            assert comparable(built(duck, sql)) == expected, sql
            compared += 1
    assert compared > 90


@pytest.mark.parametrize(("sql", "value"), BY_HAND)
def test_what_zetasql_cannot_run(duck, sql, value):
    assert built(duck, sql) == [(value,)]


def test_every_accepted_function_is_compared():
    texts = [*EXPRESSIONS, *QUERIES, *(sql for sql, _ in BY_HAND)]
    trees = [sqlglot.parse_one(f"({text})", read="bigquery") for text in texts]
    calls = [call for tree in trees for call in tree.find_all(sqlglot.exp.Func)]
    assert set(ALIKE.split()) - {type(c).__name__ for c in calls} - {c.name for c in calls} == set()
    assert set(FUNCTIONS) - set(re.findall(r"(\w+)\(", " ".join(texts))) == set()


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("CAST(ns AS INT64)", 'failed. Cannot cast "1.5" to INT64. Use SAFE_CAST.$'),
        ("a[OFFSET(1)]", "out of bounds"),
        ("SUBSTR(s, 1, n)", "negative length"),
        ("f / n", "division by zero"),
        ("LN(f)", "has no value"),
        ("ACOS(f)", "has no value"),
        ("DIV(CAST(f AS NUMERIC), n)", "(?i)division by zero"),
        ("CAST('2026/01/05' AS DATE)", "Cannot cast"),
        ("DATE(ts, 'Mars/Base')", "Mars/Base"),
    ],
)
def test_what_fails_in_bigquery_fails(duck, expression, message):
    with pytest.raises(zeta.Rejected):
        zeta.query(f"{ROWS} SELECT {expression} FROM t")
    with pytest.raises(WarehouseError, match=message):
        built(duck, f"SELECT {expression} FROM t")


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("FARM_FINGERPRINT(s)", "FARM_FINGERPRINT is not supported"),
        ("list_sum(a)", "LIST_SUM is not supported"),
        ("SAFE_CAST('9999-12-31' AS DATETIME)", "higher precision"),
        ("CAST(f AS BIGNUMERIC)", "BIGNUMERIC"),
        ("CAST(d AS STRING FORMAT 'YYYY')", "FORMAT"),
        ("ts > '2026-03-08 03:00:00+02'", "write TIMESTAMP before"),
        ("FORMAT_DATE(s, d)", "must be a literal"),
        ("FORMAT_TIMESTAMP('%Z', ts, 'Asia/Tokyo')", "%Z"),
        ("PARSE_DATE('%G-%V', s)", "%G"),
        ("FORMAT('%t', d)", "FORMAT takes only"),
        (r"REGEXP_INSTR(s, r'a(\d)')", "without parentheses"),
        ("TO_JSON_STRING(STRUCT(f))", "Cast them to STRING"),
        ("TO_JSON_STRING(STRUCT(id, 1))", "name each field"),
        ("TO_JSON_STRING((id, n))", "name each field"),
        ("STRING(PARSE_JSON('\"2026-01-01\"'))", "Use JSON_VALUE"),
        ("ts > '2026-03-08 03:00:00+00:30'", "write TIMESTAMP before"),
        ("ts > '2026-03-08 03:00:00 CET'", "write TIMESTAMP before"),
        ("n & 1 | n & 2", "parentheses"),
        ("STRING_AGG(s ORDER BY id LIMIT 2)", "LIMIT in an aggregate"),
        ("ARRAY_AGG(s ORDER BY id LIMIT 0)[SAFE_OFFSET(0)]", "LIMIT in an aggregate"),
        ("(SELECT MAX(n) FROM UNNEST([STRUCT(9 AS n)]) AS item)", "Write item. before"),
        ("(FROM t |> ORDER BY id |> LIMIT 2 |> WHERE id > 1 |> SELECT id)", "pipe syntax"),
        ("(SELECT d UNION DISTINCT SELECT '2026-01-04')", "write the type of '2026-01-04'"),
        ("[ARRAY(SELECT AS STRUCT id, n), ARRAY(SELECT AS STRUCT n, id)]", "same names"),
        ("(SELECT -n AS n FROM t QUALIFY RANK() OVER w = 1 WINDOW w AS (ORDER BY n))", "after OVER"),
        ("(SELECT MAX(s_x) FROM t PIVOT (SUM(n) AS s FOR g IN ('x')))", "PIVOT takes one"),
        ("(SELECT MAX(k) FROM t UNPIVOT (v FOR k IN (n AS 9, id AS 10)))", "labels"),
        ("(SELECT COUNT(*) FROM t UNPIVOT ((v, w) FOR k IN ((id, d), (n, d2))))", "INCLUDE NULLS"),
    ],
)
def test_what_would_differ_is_refused(duck, expression, message):
    with pytest.raises((InputError, WarehouseError), match=message):
        built(duck, f"SELECT {expression} FROM t")


def test_deeply_nested_calls_are_not_multiplied(duck):
    expression = "id"
    for _ in range(12):
        expression = f"CAST(SUBSTR(CONCAT('0', {expression}), 2) AS INT64)"
    assert sorted(built(duck, f"SELECT {expression} FROM t")) == [(1,), (2,), (3,), (4,), (5,)]
