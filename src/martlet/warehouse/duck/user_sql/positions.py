"""Lines up what BigQuery matches by position: the fields of structs, and the columns of a UNION."""

import re

from sqlglot import exp
from sqlglot.errors import UnsupportedError

from martlet.warehouse.duck.trees import call, swap
from martlet.warehouse.duck.user_sql.macros import PREFIX
from martlet.warehouse.duck.user_sql.tuples import fields_of

# What hands a struct on, whole or in an array.
_CARRIERS = (
    *(exp.Alias, exp.Paren, exp.Subquery, exp.Struct, exp.PropertyEQ, exp.Array, exp.Unnest, exp.Bracket),
    *(exp.If, exp.Case, exp.Coalesce, exp.AnyValue, exp.HavingMax),
    *(exp.ArrayAgg, exp.IgnoreNulls, exp.Limit, exp.Order),
)
_TIME = re.compile(r"\d{4}-\d\d?-\d\d?([ T]\d[\d:.]+)?")


def match_by_position(node: exp.Expr) -> None:
    if isinstance(node, exp.SetOperation) and not isinstance(node.parent, exp.SetOperation):
        for values in _columns(node):
            _match_fields(values)
            _match_times(values)
    elif values := _meeting(node):
        _match_fields(values)


def _columns(node: exp.SetOperation) -> list[list[exp.Expr]]:
    """The values of each column, with a star for one that is not spelled out."""
    parts = node.walk(bfs=False, prune=lambda part: isinstance(part, exp.Select | exp.With | exp.Order))
    rows = [
        {
            item.alias_or_name.lower() if node.args.get("by_name") else place: item.unalias()
            for place, item in enumerate(select.expressions)
        }
        for select in parts
        if isinstance(select, exp.Select)
    ]
    return [[row.get(key, exp.Star()) for row in rows] for key in max(rows, key=len, default={})]


def _meeting(node: exp.Expr) -> list[exp.Expr]:
    """The values that must be of one type. The first gives its fields their names."""
    if isinstance(node, exp.Case):
        return [
            *(branch.args["true"] for branch in node.args["ifs"]),
            *filter(None, [node.args.get("default")]),
        ]
    if isinstance(node, exp.Cast) and isinstance(node.this, exp.Array):
        return [node.to, node.this]
    if isinstance(node, exp.If):
        return list(filter(None, map(node.args.get, ("true", "false"))))
    if isinstance(node, exp.Array | exp.Coalesce | exp.DPipe) or node.name == f"{PREFIX}ARRAY_CONCAT":
        return list(node.iter_expressions())
    if isinstance(node, exp.NullSafeEQ | exp.NullSafeNEQ | exp.EQ | exp.NEQ | exp.In):
        sides = sorted(node.iter_expressions(), key=lambda side: bool(_structs(side)))
        is_by_field = isinstance(node, exp.EQ | exp.NEQ | exp.In) and all(map(fields_of, sides))
        return [] if is_by_field or node.args.get("query") else sides
    return []


def _structs(value: exp.Expr) -> list[exp.Expr]:
    parts = value.walk(prune=lambda part: not isinstance(part, _CARRIERS))
    return [part for part in parts if isinstance(part, exp.Struct) or part.args.get("kind") == "STRUCT"]


def _field_names(value: exp.Expr) -> list[list[str]]:
    return [[field.alias_or_name.lower() for field in struct.expressions] for struct in _structs(value)]


def _match_fields(values: list[exp.Expr]) -> None:
    """DuckDB matches by name, unless a struct has no names."""
    typed = [value for value in values if value not in (exp.Null(), exp.Array(expressions=[]))]
    for value in typed[1:]:
        names = _field_names(typed[0])
        for struct in reversed(_structs(value)) if _field_names(value) != names else ():
            if isinstance(struct, exp.Struct):
                struct.replace(call("row", *fields_of(struct)))
            elif names:
                raise UnsupportedError("give each SELECT AS STRUCT of one column or value the same names")


def _match_times(values: list[exp.Expr]) -> None:
    """In a UNION, DuckDB would turn the dates beside '2026-01-31' into text."""
    others = [value for value in values if not (value.is_string or isinstance(value, exp.Null))]
    stated = next((value.to for value in others if isinstance(value, exp.Cast)), None)
    for value in values if others else ():
        if value.is_string and _TIME.fullmatch(value.name):
            if not stated:
                raise UnsupportedError(f"write the type of '{value.name}' in a UNION, with CAST")
            swap(value, lambda value, place: exp.Cast(this=value, to=stated.copy()))


def order_star(select: exp.Select) -> None:
    """BigQuery has the columns of USING first, and the labels of UNPIVOT last."""
    star = next((item for item in select.expressions if isinstance(item, exp.Star)), None)
    if not (star and (source := select.args.get("from_"))):
        return
    joins = select.args.get("joins") or []
    first = [key for join in reversed(joins) for key in join.args.get("using") or ()]
    pivots = [] if joins else source.this.args.get("pivots") or []
    last = [pivot.fields[0].this for pivot in pivots[-1:] if pivot.unpivot]

    def taken_out(names: list[exp.Expr]) -> list[exp.Expr]:
        columns = []
        for name in names:
            if name.name.lower() not in (gone.name.lower() for gone in star.args.get("except_") or ()):
                replaced = (i for i in star.args.get("replace") or () if i.alias.lower() == name.name.lower())
                item = next(replaced, None)
                columns.append(item.pop() if item else exp.column(name.name, quoted=True))
                star.append("except_", exp.column(name.name, quoted=True))
        return columns

    place = select.expressions.index(star)
    items = [*taken_out(first), star, *taken_out(last)]
    select.set("expressions", [*select.expressions[:place], *items, *select.expressions[place + 1 :]])
