"""Turns a structured filter into a condition. Its values can only become literals."""

import math
import re
from collections.abc import Sequence
from typing import Any

from sqlglot import exp

from martlet.core.errors import InputError
from martlet.metrics.engines import Engine
from martlet.metrics.request import Filter, Scalar
from martlet.metrics.trees import Node, call, literal, sql

UNCLEAR_DATE = "A filter's date is unclear"
_SHORT_YEAR_FIRST = re.compile(r"\s*\d\d?[-/ ]\d\d?[-/ ]\d")
_NUMBER = re.compile(r"\s*[-+]?(\d{1,38}(\.\d*)?|\.\d+)([eE][-+]?\d\d?)?\s*")
_COMPARISONS = {"=": exp.EQ, "<": exp.LT, "<=": exp.LTE, ">": exp.GT, ">=": exp.GTE}


def condition(column: Node, given: Filter, engine: Engine) -> Node:
    """NULL is an ordinary value: it differs from every other, so `!=` and `not in` keep it."""
    operator = given.operator
    if operator in ("is null", "is not null"):
        return sql(":x IS NULL" if operator == "is null" else ":x IS NOT NULL", x=column)
    values: Sequence[Any] = given.value if isinstance(given.value, tuple | list) else (given.value,)
    unusable = any(v is None or (isinstance(v, float) and not math.isfinite(v)) for v in values)
    if unusable or not values or (len(values) > 1 and operator not in ("in", "not in")):
        raise InputError(
            f'The filter on "{given.field}" needs one value, or a list with "in". For NULL, use "is null".'
        )
    test = _compared(column, given, values)
    return _without_guesses(test, column, given, values, engine) if engine.dialect == "duckdb" else test


def _without_guesses(
    test: Node, column: Node, given: Filter, values: Sequence[Scalar], engine: Engine
) -> Node:
    """DuckDB casts text to the column's type: '1.5' becomes 2, and '01/02/24' a day of the year 1."""

    def typed(pattern: str) -> Node:
        return call("REGEXP_FULL_MATCH", call("TYPEOF", column), literal(pattern))

    texts = [value for value in values if isinstance(value, str)]
    if day := next(filter(_SHORT_YEAR_FIRST.match, texts), None):
        problem = f'{UNCLEAR_DATE}: "{day[:40]}", for "{given.field}". Write it as YYYY-MM-DD'
        return engine.unless(typed("DATE|TIMESTAMP.*"), problem, test)
    if all(_NUMBER.fullmatch(str(value)) for value in values) and any(float(text) % 1 for text in texts):
        exact = _compared(sql("TRY_CAST(:x AS DOUBLE)", x=column), given, list(map(float, values)))
        rounds = typed("[A-Z]*INT(EGER)?|DECIMAL.*")
        return sql("CASE WHEN :rounds THEN :exact ELSE :test END", rounds=rounds, exact=exact, test=test)
    return test


def _compared(column: Node, given: Filter, values: Sequence[Scalar]) -> Node:
    operator = given.operator
    if operator in _COMPARISONS:
        return _COMPARISONS[operator](this=column, expression=literal(values[0]))
    among = exp.In(this=column, expressions=[literal(value) for value in values])
    if operator == "in":
        return among
    if operator not in ("!=", "not in"):
        raise InputError(f'The filter on "{given.field}" has the unknown operator "{operator}".')
    return sql("NOT :among OR :x IS NULL", among=among, x=column)
