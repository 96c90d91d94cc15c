"""Where a name could mean two things, BigQuery and DuckDB choose differently."""

from __future__ import annotations

from collections.abc import Iterator

from sqlglot import exp

from martlet.warehouse.duck.trees import call


def settle_names(select: exp.Select) -> None:
    _prefer_aliases(select)
    sources = [clause.this for clause in (select.args.get("from_"), *select.args.get("joins", ())) if clause]
    for unnest in sources:
        if not isinstance(unnest, exp.Unnest):
            continue
        if not unnest.alias_column_names:
            unnest.replace(_fields(unnest))
        elif len(sources) > 1:
            _prefer_item(select, unnest)


def _fields(unnest: exp.Unnest) -> exp.Expr:
    """Without an alias, the fields of each struct are the columns."""
    array = unnest.expressions[0]
    depth = exp.Kwarg(this=exp.Var(this="max_depth"), expression=exp.Literal.number(2))
    columns = [call("unnest", array, depth)]
    if offset := unnest.args.get("offset"):
        places = call("generate_subscripts", array.copy(), exp.Literal.number(1)) - 1
        columns.append(exp.alias_(places, offset))
    return exp.Subquery(this=exp.Select(expressions=columns))


def _columns(clause: exp.Expr | None) -> Iterator[exp.Column]:
    """Those without a table, outside subqueries."""
    for node in clause.walk(prune=lambda node: isinstance(node, exp.Select)) if clause else ():
        if isinstance(node, exp.Column) and not node.table:
            yield node


def _prefer_aliases(select: exp.Select) -> None:
    """In `SELECT DATE_TRUNC(day, MONTH) AS day ... GROUP BY day`, DuckDB would group by the column."""
    aliases = {item.alias.lower(): item.this for item in select.expressions if isinstance(item, exp.Alias)}
    keys = select.args["group"].expressions if select.args.get("group") else []
    sets = (exp.Rollup, exp.Cube, exp.GroupingSets, exp.Tuple, exp.Paren)
    named = [
        node
        for key in keys
        for node in key.walk(prune=lambda node: not isinstance(node, sets))
        if isinstance(node, exp.Column) and not node.table
    ]
    for clause in ("having", "qualify", "order"):
        for column in _columns(select.args.get(clause)):
            if not _is_sort_key(column, select) and not _is_aggregated(column, select):
                named.append(column)
    grouped = {key.name.lower() for key in keys if isinstance(key, exp.Column) and not key.table}
    for column in named:
        if not (meant := aliases.get(column.name.lower())):
            continue
        if column.name.lower() in grouped and meant.find(exp.Select):
            # DuckDB matches no copy of a subquery with its group.
            if isinstance(column.parent, exp.Group) and not select.is_star:
                column.replace(exp.Literal.number(meant.parent.index + 1))
            continue
        # A bare number would be a position.
        is_constant = meant.is_number or meant.is_string
        column.replace(call("coalesce", meant.copy()) if is_constant else exp.Paren(this=meant.copy()))


def _is_aggregated(column: exp.Column, select: exp.Select) -> bool:
    function = column.find_ancestor(exp.AggFunc, exp.Select)
    return function is not None and function is not select and not function.find_ancestor(exp.Window)


def _prefer_item(select: exp.Select, unnest: exp.Unnest) -> None:
    """In `FROM events, UNNEST(items) AS items`, the name means an item and not the array."""
    name = unnest.alias_column_names[0].lower()
    table = f"martlet_{name}"
    unnest.args["alias"].set("this", exp.to_identifier(table))
    own = {id(node) for node in unnest.walk()}
    is_alias = name in (item.alias.lower() for item in select.expressions)
    for column in list(select.find_all(exp.Column)):
        is_item = (
            column.parts[0].name.lower() == name and column.parent_select is select and not column.is_star
        )
        if is_item and id(column) not in own and not (is_alias and _is_sort_key(column, select)):
            parts = [exp.to_identifier(table), *(part.copy() for part in column.parts)]
            column.replace(
                exp.Column(**dict(zip(("this", "table", "db", "catalog"), parts[::-1], strict=False)))
            )


def _is_sort_key(column: exp.Column, select: exp.Select) -> bool:
    """Here DuckDB too prefers an alias."""
    return isinstance(column.parent, exp.Ordered) and column.parent.parent is select.args.get("order")
