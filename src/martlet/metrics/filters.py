"""Turns a structured filter into a condition. Its values can only become literals."""

import math

from sqlglot import exp

from martlet.core.errors import InputError
from martlet.metrics.request import Filter
from martlet.metrics.trees import Node, literal, sql

_COMPARISONS = {"=": exp.EQ, "<": exp.LT, "<=": exp.LTE, ">": exp.GT, ">=": exp.GTE}


def condition(column: Node, given: Filter) -> Node:
    """NULL is an ordinary value: it differs from every other, so `!=` and `not in` keep it."""
    operator = given.operator
    if operator in ("is null", "is not null"):
        return sql(":x IS NULL" if operator == "is null" else ":x IS NOT NULL", x=column)
    values = given.value if isinstance(given.value, tuple | list) else (given.value,)
    unusable = any(v is None or (isinstance(v, float) and not math.isfinite(v)) for v in values)
    if unusable or not values or (len(values) > 1 and operator not in ("in", "not in")):
        raise InputError(
            f'The filter on "{given.field}" needs one value, or a list with "in". For NULL, use "is null".'
        )
    if operator in _COMPARISONS:
        return _COMPARISONS[operator](this=column, expression=literal(values[0]))
    among = exp.In(this=column, expressions=[literal(value) for value in values])
    if operator == "in":
        return among
    if operator not in ("!=", "not in"):
        raise InputError(f'The filter on "{given.field}" has the unknown operator "{operator}".')
    return sql("NOT :among OR :x IS NULL", among=among, x=column)
