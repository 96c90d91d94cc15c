"""Format strings of dates and of FORMAT, of which DuckDB reads some elements otherwise."""

import re

from sqlglot import exp
from sqlglot.errors import UnsupportedError

from martlet.warehouse.duck.trees import Place, call, cast
from martlet.warehouse.duck.user_sql.macros import MACROS, apart, macro

_ELEMENT = re.compile(r"%(?:E[\d*]?)?.?", re.DOTALL)
_AS_STRFTIME = {f"%{letter}": f"%{letter}" for letter in "aAbBdGHIjmMpSuUVwWyY%"} | {
    "%D": "%m/%d/%y",
    "%F": "%Y-%m-%d",
    "%h": "%b",
    "%n": "\n",
    "%R": "%H:%M",
    "%t": "\t",
    "%T": "%H:%M:%S",
    "%x": "%m/%d/%y",
    "%X": "%H:%M:%S",
    "%E3S": "%S.%g",
    "%E6S": "%S.%f",
    "%E4Y": "%Y",
}
# As sqlglot has respelled them.
_PARSED = {f"%{letter}" for letter in "aAbBdeHIjmMpSyYz%"} | {"%Ez", "%-", "%f"}
_PRINTED = re.compile(r"%[-+ 0]*('?)\d*(?:\.\d+)?[dfeEs%]")


def _text(node: exp.Expr, function: str) -> str:
    if not (node.is_string or isinstance(node, exp.RawString)):
        raise UnsupportedError(f"the format of {function} must be a literal")
    return node.name


def formatted_time(pattern: exp.Expr, value: exp.Expr, zone: exp.Expr | None = None) -> exp.Expr:
    text = _text(pattern, "a date or time").replace("%c", "%a %b %e %T %Y")
    plain = macro("plain", value)
    here = macro("local", value.copy(), zone) if zone else plain

    def piece(element: str) -> exp.Expr:
        if not element.startswith("%"):
            return exp.Literal.string(element)
        if element in _AS_STRFTIME:
            return call("strftime", here.copy(), exp.Literal.string(_AS_STRFTIME[element]))
        if f"'{element}'" in MACROS["element", 3][1]:
            return macro("element", here.copy(), plain.copy(), exp.Literal.string(element))
        if element == "%Z" and not zone:
            return exp.Literal.string("UTC")
        raise UnsupportedError(f"the format element {element} is not supported")

    pieces = map(piece, re.findall(f"{_ELEMENT.pattern}|[^%]+", text, re.DOTALL))
    is_null = exp.Is(this=here.copy(), expression=exp.Null())
    return exp.If(this=is_null, true=exp.Null(), false=call("concat", exp.Literal.string(""), *pieces))


def parsed_time(
    node: exp.StrToDate | exp.StrToTime | exp.ParseDatetime | exp.ParseTime, place: Place
) -> exp.Expr:
    elements = set(_ELEMENT.findall(_text(node.args["format"], "a date or time")))
    if unknown := sorted(elements - _PARSED):
        raise UnsupportedError(f"the format element {unknown[0]} cannot be parsed")
    zone = node.args.pop("zone", None)
    if isinstance(node, exp.ParseDatetime):
        return macro("datetime", apart(node))
    if not isinstance(node, exp.StrToTime):
        return apart(node)
    is_civil = zone and not elements & {"%z", "%Ez"}
    return macro("timestamp", apart(node), zone) if is_civil else cast(apart(node), exp.DType.TIMESTAMP)


def printed(node: exp.Format, place: Place) -> exp.Expr:
    text = _text(node.this, "FORMAT")
    if "%" in _PRINTED.sub("", text):
        raise UnsupportedError("FORMAT takes only %d, %f, %e and %s")
    grouped = _PRINTED.sub(lambda found: found[0].replace("'", ","), text)
    return call("printf", exp.Literal.string(grouped), *node.expressions)
