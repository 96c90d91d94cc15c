"""Rewrites UNNEST as list functions. DuckDB runs a correlated UNNEST as a join, up to sixty times slower."""

from typing import Literal

from sqlglot import exp

from martlet.warehouse.duck.trees import Place, call

_PLAIN_CLAUSES = {"expressions", "from_", "where", "limit", "kind", "order"}
_AGGREGATES = {exp.Min: "list_min", exp.Max: "list_max", exp.Sum: "list_sum", exp.LogicalOr: "list_bool_or"}
# Where a parenthesised SELECT is a set of rows, not a value.
_TABLE_PLACES = {
    (exp.From, "this"),
    (exp.Join, "this"),
    (exp.In, "query"),
    (exp.Union, "this"),
    (exp.Union, "expression"),
}
_NOT_IN_A_LAMBDA = (exp.Select, exp.Window, exp.AggFunc, exp.Star)


def _item_name(unnest: exp.Expr | None) -> str | None:
    """The alias of `UNNEST(array) AS item`, unless columns name it through a table."""
    if not isinstance(unnest, exp.Unnest) or (unnest.args.get("alias") and unnest.args["alias"].this):
        return None
    names = unnest.alias_column_names
    return names[0] if len(names) == 1 else None


def array_subquery_to_lambda(node: exp.Expr, place: Place) -> exp.Expr:
    """`ARRAY(...)`, `EXISTS(...)` or a scalar subquery that selects from one aliased UNNEST."""
    select = next(iter(node.expressions), None) if isinstance(node, exp.Array) else node.this
    if not isinstance(select, exp.Select) or (isinstance(node, exp.Subquery) and place in _TABLE_PLACES):
        return node
    source = select.args.get("from_")
    item = _item_name(source.this) if source else None
    clauses = {name for name, value in select.args.items() if value}
    if source is None or item is None or not clauses <= _PLAIN_CLAUSES:
        return node

    value = select.expressions[0].unalias()
    if select.args.get("kind"):
        value = exp.Struct(
            expressions=[
                exp.PropertyEQ(this=exp.to_identifier(field.alias_or_name), expression=field.unalias().copy())
                for field in select.expressions
            ]
        )
    aggregate = _AGGREGATES.get(type(value)) if isinstance(node, exp.Subquery) else None
    value = value.this if aggregate else value
    condition = select.args["where"].this if "where" in clauses else None
    limit = select.args["limit"].expression.name if "limit" in clauses else None
    if any(part.find(*_NOT_IN_A_LAMBDA, exp.Distinct) for part in (value, condition) if part):
        return node
    if limit and (limit != "1" or not isinstance(node, exp.Subquery)):
        return node

    offset = source.this.args.get("offset")
    order = _order(select, offset)
    numbered = bool(offset) and any(_mentions(part, offset.name) for part in (value, condition) if part)
    if order is None or (numbered and condition) or (order == "value" and not isinstance(node, exp.Array)):
        return node

    def function(body: exp.Expr) -> exp.Expr:
        if not numbered:
            return exp.Lambda(this=body.copy(), expressions=[exp.to_identifier(item)], colon=True)
        # A lambda counts from 1.
        body = exp.Paren(this=body.copy())
        for column in _mentions(body, offset.name):
            column.replace(exp.Paren(this=exp.Sub(this=column.copy(), expression=exp.Literal.number(1))))
        return exp.Lambda(this=body, expressions=[exp.to_identifier(item), offset.copy()], colon=True)

    array = source.this.expressions[0]
    if limit and not aggregate and (found := _look_up(array, item, value, condition)):
        return found
    kept = call("list_filter", array.copy(), function(condition)) if condition else array.copy()
    if isinstance(node, exp.Exists):
        return call("coalesce", exp.GT(this=call("len", kept), expression=exp.Literal.number(0)), exp.false())
    values = kept if value == exp.column(item) else call("list_transform", kept, function(value))
    if order == "value":
        values = call("list_sort", values, exp.Literal.string("ASC"), exp.Literal.string("NULLS FIRST"))
    if isinstance(node, exp.Array):
        # COALESCE would copy every element, even where nothing is NULL.
        whole = exp.If(
            this=exp.Is(this=exp.Paren(this=array.copy()), expression=exp.Null()),
            true=exp.Array(),
            false=values,
        )
        whole.meta["null_as_empty"] = True
        return whole
    if aggregate:
        return call(aggregate, values)
    # Without LIMIT 1, a second match is an error, which only the subquery gives.
    return call("list_extract", values, exp.Literal.number(1)) if limit else node


def _mentions(node: exp.Expr, name: str) -> list[exp.Column]:
    return [
        column
        for column in node.find_all(exp.Column)
        if column.name.lower() == name.lower() and not column.table
    ]


def _order(select: exp.Select, offset: exp.Expr | None) -> Literal["array", "value"] | None:
    """Whether rows stay in the array's order or are sorted by the selected value; None for any other."""
    keys = select.args["order"].expressions if select.args.get("order") else []
    if not keys:
        return "array"
    key = keys[0].this
    if len(keys) > 1 or keys[0].args.get("desc") or not keys[0].args.get("nulls_first"):
        return None
    if not isinstance(key, exp.Column) or key.table:
        return None
    if not select.args.get("kind") and _mentions(key, select.expressions[0].alias_or_name):
        return "value"
    return "array" if offset and _mentions(key, offset.name) else None


def _look_up(array: exp.Expr, item: str, value: exp.Expr, condition: exp.Expr | None) -> exp.Expr | None:
    """`(SELECT item.value FROM UNNEST(pairs) AS item WHERE item.key = 'k' LIMIT 1)`, by position.

    DuckDB works out the lists of keys and values once for all the look-ups of a row.
    """
    if not isinstance(condition, exp.EQ) or not isinstance(condition.expression, exp.Literal | exp.Var):
        return None
    if not isinstance(value, exp.Column) or value.parts[0].name != item:
        return None

    def each(body: exp.Expr) -> exp.Expr:
        function = exp.Lambda(this=body.copy(), expressions=[exp.to_identifier(item)], colon=True)
        return call("list_transform", array.copy(), function)

    return call(
        "list_extract", each(value), call("list_position", each(condition.this), condition.expression)
    )


def memberships_to_joins(select: exp.Select) -> exp.Select:
    """`WHERE x IN UNNEST(@list)`. sqlglot spells the list five times, and each row would search it."""
    source, where = select.args.get("from_"), select.args.get("where")
    # A SELECT from an array becomes a lambda, which cannot hold a subquery.
    if source and where and not isinstance(source.this, exp.Unnest):
        for test in list(where.find_all(exp.In)):
            unnest = test.args.get("unnest")
            is_ours = test.find_ancestor(exp.Select, exp.Lambda) is select
            if is_ours and unnest and isinstance(unnest.expressions[0], exp.Var):
                listed = exp.Select(expressions=[call("unnest", unnest.expressions[0])])
                test.replace(exp.In(this=test.this, query=exp.Subquery(this=listed)))
    return select


def unnest_join_to_projection(select: exp.Select) -> exp.Expr:
    """`FROM t CROSS JOIN UNNEST(t.a) AS item` becomes `FROM (SELECT *, UNNEST(t.a) AS item FROM t) AS t`."""
    joins = select.args.get("joins")
    if not joins or select.is_star:
        return select
    table, join = select.args["from_"].this, joins[0]
    item = _item_name(join.this)
    if item is None or join.side or join.args.get("on") or not isinstance(table, exp.Table):
        return select
    if join.this.args.get("offset") or not join.this.expressions[0].find(exp.Column):
        return select
    unnested = exp.alias_(call("unnest", join.this.expressions[0]), item)
    inner = exp.Select(expressions=[exp.Star(), unnested], from_=exp.From(this=table.copy()))
    alias = exp.TableAlias(this=exp.to_identifier(table.alias_or_name))
    select.args["from_"].set("this", exp.Subquery(this=inner, alias=alias))
    select.set("joins", joins[1:])
    return select
