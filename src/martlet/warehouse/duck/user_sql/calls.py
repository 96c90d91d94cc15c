"""Rewrites calls and operators as macros, or as what DuckDB does alike."""

import re
from collections.abc import Callable
from functools import reduce

from sqlglot import exp
from sqlglot.errors import UnsupportedError

from martlet.warehouse.duck.trees import Place, call, cast
from martlet.warehouse.duck.user_sql.formats import formatted_time, parsed_time, printed
from martlet.warehouse.duck.user_sql.macros import MACROS, PREFIX, macro, strict_cast
from martlet.warehouse.duck.user_sql.tuples import among, compared

_WEEKDAYS = ("MONDAY", "SUNDAY", "SATURDAY", "FRIDAY", "THURSDAY", "WEDNESDAY", "TUESDAY")
_TIME_TYPES = ("DATE", "DATETIME", "TIME", "TIMESTAMP")
_VERBS = ("add", "sub", "diff", "trunc")
# Where the date part is among the arguments.
_PART_AT = {"trunc": 1, "diff": 2, "last_day": 1}
_OWN_NAMES = """array_slice array_to_string bit_count byte_length ceil chr date date_from_unix_date datetime
    floor instr json_query last_day lower regexp_extract regexp_extract_all reverse round sign split string
    substr time timestamp timestamp_seconds to_json_string unicode unix_millis upper"""
# The macro for each function that is read with its arguments as they were written.
FUNCTIONS = {
    **{name.upper(): name for name in _OWN_NAMES.split()},
    **{f"{kind}_{verb.upper()}": verb for kind in _TIME_TYPES for verb in _VERBS},
    **{f"FORMAT_{kind}": "format" for kind in _TIME_TYPES},
    "ARRAY_CONCAT": "joined",
    "CEILING": "ceil",
    "CONCAT": "joined",
    "JSON_EXTRACT": "json_query",
    "OCTET_LENGTH": "byte_length",
    "REGEXP_SUBSTR": "regexp_extract",
    "SUBSTRING": "substr",
    "TRUNC": "cut",
}


def _function(node: exp.Anonymous, place: Place) -> exp.Expr:
    written, arguments = node.name.removeprefix(PREFIX), list(node.expressions)
    if not (name := FUNCTIONS.get(written)) or not arguments:
        return node
    if name == "joined":
        first = arguments[0] if len(arguments) > 1 or written != "CONCAT" else macro("as_text", arguments[0])
        return reduce(_joined, arguments[1:], first)
    if name == "format" and len(arguments) in (2, 3):
        return formatted_time(*arguments)
    if arguments[0].is_number and not arguments[0].is_int:
        arguments[0] = cast(arguments[0], exp.DType.DOUBLE)
    kind = written.partition("_")[0]
    if name in _VERBS and arguments[0].is_string:
        arguments[0] = macro(kind.lower(), arguments[0])
    elif name in _VERBS and name != "diff" and kind in ("DATETIME", "TIMESTAMP"):
        arguments[0] = macro("with_time", arguments[0])
    if len(arguments) > (at := _PART_AT.get(name, len(arguments))):
        arguments[at : at + 1] = _part(arguments[at])
    return macro(name, *arguments)


def _joined(left: exp.Expr, right: exp.Expr) -> exp.Expr:
    has_no_type = isinstance(left, exp.Null) or isinstance(right, exp.Null)
    return exp.Null() if has_no_type else macro("joined", left, right)


def _part(part: exp.Expr) -> list[exp.Expr]:
    """A date part as the macros take it."""
    name = {"WEEK": "SUNDAY", "ISOWEEK": "MONDAY"}.get(part.name.upper(), part.name.upper())
    unit, shift = ("week", _WEEKDAYS.index(name)) if name in _WEEKDAYS else (name.lower(), 0)
    return [exp.Literal.string(unit), exp.Literal.number(shift)]


def _extract(node: exp.Extract, place: Place) -> exp.Expr:
    value, name = node.expression, node.this.name.upper()
    if name in _TIME_TYPES or name == "ISOWEEK":
        return macro(name.lower(), value)
    return macro("extract", value, *_part(node.this))


def _now(node: exp.Expr, place: Place) -> exp.Expr:
    now = cast(call("now"), exp.DType.TIMESTAMP)
    return macro(node.key.removeprefix("current"), now, *filter(None, [node.this]))


def _type(node: exp.DataType, place: Place) -> exp.Expr:
    """sqlglot calls DATETIME a TIMESTAMP, and leaves NUMERIC three decimal places."""
    if place == (exp.Cast, "to") or place == (exp.TryCast, "to"):
        return node
    return _stored_as(node)


def _stored_as(kind: exp.DataType) -> exp.DataType:
    if kind.this == exp.DType.DECIMAL:
        return exp.DataType.build("DECIMAL(38, 9)")
    return exp.DataType(this=exp.DType.TIMESTAMP_NS) if kind.this == exp.DType.TIMESTAMP else kind


def _cast(node: exp.Cast, place: Place) -> exp.Expr:
    is_whole = node.to.is_type(*exp.DataType.INTEGER_TYPES)
    name = "as_bigint" if is_whole else f"as_{node.to.this.name.lower()}".replace("as_binary", "as_varbinary")
    if node.args.get("format") or node.to.this == exp.DType.BIGDECIMAL:
        raise UnsupportedError("CAST takes no FORMAT and no BIGNUMERIC")
    is_date = name == "as_date" and node.this.is_string and re.fullmatch(r"\d{4}-\d\d-\d\d", node.this.name)
    if (name, 1) not in MACROS or isinstance(node.this, exp.Null) or is_date:
        node.set("to", _stored_as(node.to))
        return node
    if isinstance(node, exp.TryCast):
        return macro(name, node.this)
    return strict_cast(name, node.this, node.to.sql("bigquery"))


def _item(node: exp.Bracket, place: Place) -> exp.Expr:
    """DuckDB counts from the end below 1, and gives NULL past it."""
    index, array = node.expressions[0], node.this
    aggregate = array.this if isinstance(array, exp.IgnoreNulls) else array
    if index.is_string or (isinstance(aggregate, exp.ArrayAgg) and isinstance(aggregate.this, exp.Limit)):
        return node
    from_one = exp.Paren(this=index) + (1 - (node.args.get("offset") or 0))
    return macro("safe_item" if node.args.get("safe") else "item", array, from_one)


def _like(node: exp.Like, place: Place) -> exp.Expr:
    return exp.Escape(this=node, expression=exp.Literal.string("\\"))


def _product(node: exp.Mul, place: Place) -> exp.Expr:
    """DuckDB multiplies small literals in 32 bits, which `86400 * 1000000` overflows."""
    left, right = node.this.unnest(), node.expression.unnest()
    return exp.Literal.number(left.to_py() * right.to_py()) if left.is_int and right.is_int else node


def _finite(node: exp.Expr, place: Place) -> exp.Expr:
    """BigQuery fails where DuckDB would hand on NaN or infinity."""
    return macro("safe_finite" if place[0] is exp.SafeFunc else "finite", node)


def _match_place(node: exp.RegexpInstr, place: Place) -> exp.Expr:
    if not isinstance(node.expression, exp.Literal | exp.RawString) or "(" in node.expression.name:
        raise UnsupportedError("REGEXP_INSTR takes a literal pattern without parentheses")
    return node


def _correlation(node: exp.Corr, place: Place) -> exp.Expr:
    """Of one pair it is NULL, and in DuckDB NaN."""
    node.set("null_on_zero_variance", True)
    return node


def _exact_count(node: exp.ApproxDistinct, place: Place) -> exp.Expr:
    """DuckDB's estimate is often a tenth off."""
    return exp.Count(this=exp.Distinct(expressions=[node.this]))


def _exact_quantiles(node: exp.ApproxQuantiles, place: Place) -> exp.Expr:
    values = node.this
    count = values.expressions[-1].pop() if isinstance(values, exp.Distinct) else node.expression
    if not (count and count.is_int and 0 < (parts := int(count.name)) <= 10_000):
        raise UnsupportedError("APPROX_QUANTILES takes a literal number up to 10,000")
    shares = [exp.Literal.number(n / parts) for n in range(parts + 1)]
    return exp.PercentileDisc(this=values, expression=exp.Array(expressions=shares))


def _value_at_extreme(node: exp.ArgMax | exp.ArgMin, place: Place) -> exp.Expr:
    """DuckDB's own would pass over a row whose value is NULL."""
    having = exp.HavingMax(this=node.this, expression=node.expression, max=isinstance(node, exp.ArgMax))
    return exp.AnyValue(this=having)


def _neighbour(node: exp.Lag | exp.Lead, place: Place) -> exp.Expr:
    """DuckDB would round a default of 0.5 to the type of a whole number."""
    if (default := node.args.get("default")) and default.is_number and not default.is_int:
        node.set("this", macro("beside", node.this, default.copy()))
    return node


def _interpolated(node: exp.PercentileCont, place: Place) -> exp.Expr:
    """DuckDB cuts a DECIMAL off, so that 0.4 would be 0.399999999."""
    node.set("this", cast(node.this, exp.DType.DOUBLE))
    return node


def _left_join(node: exp.Join, place: Place) -> exp.Expr:
    """Of an array, it needs no ON. sqlglot would then write a comma, which drops rows."""
    if node.side == "LEFT" and not (node.args.get("on") or node.args.get("using")):
        node.set("on", exp.true())
    return node


def _labelled(node: exp.Pivot, place: Place) -> exp.Expr:
    """UNPIVOT has a label as the query spells the column, and in DuckDB as the table does."""
    for column in list(node.fields[0].expressions) if node.unpivot else ():
        if isinstance(column, exp.Column):
            column.replace(exp.PivotAlias(this=column.copy(), alias=exp.Literal.string(column.name)))
    return node


REWRITES: dict[type[exp.Expr], Callable[..., exp.Expr]] = {
    exp.Acos: _finite,
    exp.Anonymous: _function,
    exp.ApproxDistinct: _exact_count,
    exp.ApproxQuantiles: _exact_quantiles,
    exp.ArgMax: _value_at_extreme,
    exp.ArgMin: _value_at_extreme,
    exp.Asin: _finite,
    exp.AtTimeZone: lambda node, place: macro("local", node.this, node.args["zone"]),
    exp.BitwiseNot: lambda node, place: exp.Paren(this=node),
    exp.BitwiseRightShift: lambda node, place: macro("shifted", node.this, node.expression),
    exp.Bracket: _item,
    exp.Cast: _cast,
    exp.Corr: _correlation,
    exp.CurrentDate: _now,
    exp.CurrentDatetime: _now,
    exp.CurrentTime: _now,
    exp.CurrentTimestamp: _now,
    exp.DataType: _type,
    exp.DPipe: lambda node, place: _joined(node.this, node.expression),
    exp.EQ: compared,
    exp.Exp: _finite,
    exp.Extract: _extract,
    exp.Format: printed,
    exp.IgnoreNulls: lambda node, place: node.this if isinstance(node.this, exp.PercentileDisc) else node,
    exp.In: among,
    exp.IntDiv: lambda node, place: macro("div", node.this, node.expression),
    exp.Join: _left_join,
    exp.JSONExtractArray: lambda node, place: macro("json_query_array", node.this, node.expression),
    exp.JSONValueArray: lambda node, place: macro("json_value_array", node.this, node.expression),
    exp.Lag: _neighbour,
    exp.Lead: _neighbour,
    exp.Like: _like,
    exp.Ln: _finite,
    exp.Log: _finite,
    exp.Mul: _product,
    exp.NEQ: compared,
    exp.ParseDatetime: parsed_time,
    exp.ParseTime: parsed_time,
    exp.PercentileCont: _interpolated,
    exp.Pivot: _labelled,
    exp.Pow: _finite,
    exp.RegexpInstr: _match_place,
    exp.SafeFunc: lambda node, place: call("TRY", node.this),
    exp.Sqrt: _finite,
    exp.StrToDate: parsed_time,
    exp.StrToTime: parsed_time,
    exp.TryCast: _cast,
}
