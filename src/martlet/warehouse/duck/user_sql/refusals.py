"""Refuses syntax that DuckDB would accept with another meaning."""

import re

from sqlglot import exp
from sqlglot.errors import UnsupportedError

_READ_ZONES = (exp.Cast, exp.Anonymous, exp.StrToTime)
_ZONED_TIME = re.compile(r"\d{4}-\d\d?-\d\d?[ T][\d:.]+( ?[-+][0:]*[1-9][\d:]*| (?!(UTC|[AP]M)$)[A-Z]\S+)")
# How tightly each binds in BigQuery. sqlglot and DuckDB read them from left to right.
_BIT_RANKS: dict[type[exp.Expr], int] = {
    exp.BitwiseOr: 1,
    exp.BitwiseXor: 2,
    exp.BitwiseAnd: 3,
    exp.BitwiseLeftShift: 4,
    exp.BitwiseRightShift: 4,
}


def refuse_unlike_syntax(node: exp.Expr) -> None:
    if node.is_string and _ZONED_TIME.fullmatch(node.name) and not isinstance(node.parent, _READ_ZONES):
        # DuckDB would drop the zone.
        raise UnsupportedError(f"write TIMESTAMP before '{node.name}'")
    if type(node) in _BIT_RANKS and _BIT_RANKS.get(type(node.this), 4) < _BIT_RANKS[type(node)]:
        raise UnsupportedError(f"put parentheses between the operators of {node.sql('bigquery')}")
    is_aggregate_limit = isinstance(node, exp.Limit) and isinstance(node.parent, exp.AggFunc)
    if is_aggregate_limit and (node.expression.name == "0" or not isinstance(node.parent, exp.ArrayAgg)):
        raise UnsupportedError("LIMIT in an aggregate is only for ARRAY_AGG(... LIMIT 1)[OFFSET(0)]")
    if isinstance(node, exp.Pivot):
        _refuse_unlike_pivot(node)


def _refuse_unlike_pivot(node: exp.Pivot) -> None:
    if not node.unpivot:
        if any(aggregate.alias for aggregate in node.expressions):
            # DuckDB has the name after the value, and BigQuery before it.
            raise UnsupportedError(
                "PIVOT takes one aggregate, without a name. Write SUM(IF(...)) for several"
            )
    elif any(label.args["alias"].is_number for label in node.fields[0].find_all(exp.PivotAlias)):
        raise UnsupportedError("the labels of UNPIVOT must be text")
    elif isinstance(node.expressions[0], exp.Tuple) and not node.args.get("include_nulls"):
        # DuckDB drops a row if any value is NULL, and BigQuery if all are.
        raise UnsupportedError("UNPIVOT into several columns needs INCLUDE NULLS. Drop empty rows with WHERE")
