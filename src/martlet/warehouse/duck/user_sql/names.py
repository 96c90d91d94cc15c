"""Where a name could mean two things, BigQuery and DuckDB choose differently."""

import re

from sqlglot import exp
from sqlglot.errors import UnsupportedError

from martlet.warehouse.duck.trees import call, swap
from martlet.warehouse.duck.user_sql.macros import macro


def settle_names(select: exp.Select) -> None:
    _spell_out_aliases(select)
    hidden = _prefer_aliases(select)
    sources = _sources(select)
    for place, unnest in enumerate(sources):
        if not isinstance(unnest, exp.Unnest):
            continue
        if not unnest.alias_column_names:
            unnest.replace(_fields(unnest))
            continue
        if _is_inside_an_expression(select):
            _refuse_bare_fields(select, unnest)
        if len(sources) > 1:
            _prefer_item(select, unnest, place)
    # An array needs no name for its items, and would lose their order.
    if hidden and not isinstance(select.parent, exp.Array):
        shown = exp.Star(rename=[exp.alias_(exp.column(new), old) for new, old in hidden.items()])
        outer = exp.Select(expressions=[shown])
        select.replace(outer)
        outer.set("from_", exp.From(this=exp.Subquery(this=select)))


def keep_aggregates(select: exp.Select) -> None:
    """In `(SELECT SUM(price) FROM UNNEST(tags))`, DuckDB would sum over the outer query, whose column it is.

    So an aggregate that is not seen to read its own SELECT's rows is tied to a table that is added to them.
    """
    if not (_is_inside_an_expression(select) and (sources := _sources(select))):
        return
    own = {name.lower() for source in sources for name in (source.alias_or_name, *source.alias_column_names)}
    loose = []
    for function in select.find_all(exp.AggFunc):
        columns = [
            column
            for column in function.find_all(exp.Column)
            if column.parent_select is select and _is_aggregated(column, select) and not column.is_star
        ]
        if own.isdisjoint(map(_first_name, columns)):
            loose += columns
    tie = f"martlet_tie_{select.depth}"
    for column in loose:
        swap(column, lambda column, place: exp.If(this=exp.column(tie), true=column))
    if loose:
        select.append("joins", exp.Join(this=exp.select(exp.true().as_(tie)).subquery(), kind="CROSS"))


def _is_inside_an_expression(node: exp.Expr) -> bool:
    """As against a query that stands alone, or as a table or CTE of one that does."""
    while node.parent:
        is_clause = isinstance(node.parent, exp.Select) and node.arg_key not in ("from_", "joins", "with_")
        if is_clause or isinstance(node.parent, exp.Unnest) or node.arg_key == "on":
            return True
        node = node.parent
    return False


def _sources(select: exp.Select) -> list[exp.Expr]:
    return [clause.this for clause in (select.args.get("from_"), *select.args.get("joins", ())) if clause]


def _fields(unnest: exp.Unnest) -> exp.Expr:
    """Without an alias, the fields of each struct are the columns."""
    array = unnest.expressions[0]
    depth = exp.Kwarg(this=exp.Var(this="max_depth"), expression=exp.Literal.number(2))
    columns = [call("unnest", array, depth)]
    if offset := unnest.args.get("offset"):
        places = call("generate_subscripts", array.copy(), exp.Literal.number(1)) - 1
        columns.append(exp.alias_(places, offset))
    return exp.Subquery(this=exp.Select(expressions=columns))


def _refuse_bare_fields(select: exp.Select, unnest: exp.Unnest) -> None:
    """Only DuckDB knows the fields of an item, so the query checks them."""
    item = unnest.alias_column_names[0]
    parts = select.walk(prune=lambda node: node is not select and isinstance(node, exp.Select | exp.From))
    columns = (
        part
        for part in parts
        if isinstance(part, exp.Column) and part.find_ancestor(exp.Unnest, exp.Select) is not unnest
    )
    if names := set(map(_first_name, columns)) - {item.lower()}:
        pattern = f'(?i)[( ]"?({"|".join(map(re.escape, sorted(names)))})"? '
        message = (
            f"Write {item}. before each field of {item}, and a table before an outer column of the same name"
        )
        texts = map(exp.Literal.string, (pattern, message))
        swap(unnest.expressions[0], lambda array, place: macro("without_fields", array, *texts))


def _first_name(column: exp.Column) -> str:
    return column.parts[0].name.lower()


def _spell_out_aliases(select: exp.Select) -> None:
    """`SELECT item.price` gives the alias `price`, which counts as one that is written."""
    meant = set(map(_first_name, _may_mean_aliases(select)))
    for item in list(select.expressions):
        is_path = isinstance(item, exp.Dot) or (isinstance(item, exp.Column) and item.table)
        if is_path and item.name.lower() in meant:
            item.replace(exp.alias_(item, item.name, quoted=True))


def _prefer_aliases(select: exp.Select) -> dict[str, exp.Identifier]:
    """In `SELECT DATE_TRUNC(day, MONTH) AS day ... GROUP BY day`, DuckDB would group by the column.

    Elsewhere it takes an alias for a column. So each alias in doubt is hidden behind a name of its own.
    """
    mentioned = set(map(_first_name, select.find_all(exp.Column)))
    items = {
        item.alias.lower(): item
        for item in select.expressions
        if isinstance(item, exp.Alias) and item.alias.lower() in mentioned
    }
    is_struct = bool(select.args.get("kind"))
    stars = (
        item.this if isinstance(item, exp.Column) else item for item in select.expressions if item.is_star
    )
    aliases = {item.alias.lower(): item for star in stars for item in star.args.get("replace") or ()} | items
    _refuse_aliases_in_windows(select, aliases)
    for column in _may_mean_aliases(select):
        if not (item := aliases.get(_first_name(column))):
            continue
        is_aggregated = _is_aggregated(column, select)
        if is_aggregated and any(_is_aggregated(node, select) for node in item.this.walk()):
            continue
        is_key = isinstance(column.parent, exp.Ordered) and column.parent.parent is select.args.get("order")
        # DuckDB finds no alias in these places.
        needs_copy = is_aggregated or (item.find(exp.Select) and not (is_key or select.args.get("group")))
        meant: exp.Expr = exp.column(_hidden_name(item))
        if is_struct or needs_copy or item.parent is not select:
            # A bare number would be a position.
            meant = call("coalesce", item.this.copy()) if item.this.is_number else exp.paren(item.this)
        column.replace(exp.Dot.build([exp.paren(meant), *column.parts[1:]]) if column.table else meant)
    if is_struct:
        return {}
    hidden = {}
    for item in items.values():
        name = _hidden_name(item)
        hidden[name] = item.args["alias"]
        item.set("alias", exp.to_identifier(name))
    return hidden


def _refuse_aliases_in_windows(select: exp.Select, aliases: dict[str, exp.Expr]) -> None:
    """A named window sees columns from the SELECT list, but aliases from QUALIFY and ORDER BY."""
    clauses = filter(None, map(select.args.get, ("qualify", "order")))
    if not any(window.alias for clause in clauses for window in clause.find_all(exp.Window)):
        return
    for window in select.args.get("windows") or ():
        for column in window.find_all(exp.Column):
            if (item := aliases.get(_first_name(column))) and item.this != column:
                raise UnsupportedError(
                    f"{item.alias} is an alias, so spell the window {window.name} out after OVER"
                )


def _hidden_name(item: exp.Expr) -> str:
    return f"martlet_alias_{item.depth}_{item.index}"


def _may_mean_aliases(select: exp.Select) -> list[exp.Column]:
    sets = (exp.Group, exp.Rollup, exp.Cube, exp.GroupingSets, exp.Tuple, exp.Paren)
    group = select.args.get("group")
    nodes = list(group.walk(prune=lambda node: not isinstance(node, sets))) if group else []
    for clause in filter(None, map(select.args.get, ("having", "qualify", "order"))):
        nodes += clause.walk(prune=lambda node: isinstance(node, exp.Select))
    tables = {source.alias_or_name.lower() for source in _sources(select)}
    columns = (node for node in nodes if isinstance(node, exp.Column))
    return [column for column in columns if not (column.table and _first_name(column) in tables)]


def _is_aggregated(node: exp.Expr, select: exp.Select) -> bool:
    """Inside an aggregate of this SELECT's groups, which one with OVER is not."""
    function = node.find_ancestor(exp.AggFunc, exp.Select)
    if not isinstance(function, exp.AggFunc) or function.parent_select is not select:
        return False
    whole = function.parent if isinstance(function.parent, exp.IgnoreNulls | exp.RespectNulls) else function
    return not (isinstance(whole.parent, exp.Window) and whole.arg_key == "this")


def _prefer_item(select: exp.Select, unnest: exp.Unnest, place: int) -> None:
    """In `FROM events, UNNEST(items) AS items`, the name means an item and not the array."""
    name = unnest.alias_column_names[0].lower()
    table = f"martlet_{name}"
    unnest.args["alias"].set("this", exp.to_identifier(table))
    earlier = [select.args["from_"], *select.args["joins"][: place - 1], unnest] if place else [unnest]

    def has_own_names(node: exp.Expr) -> bool:
        if node is select or not isinstance(node, exp.Select):
            return any(node is clause for clause in earlier)
        items = [s.alias_column_names if isinstance(s, exp.Unnest) else [] for s in _sources(node)]
        return not all(items) or name in (item.lower() for [item] in items)

    for column in list(select.walk(prune=has_own_names)):
        if isinstance(column, exp.Column) and _first_name(column) == name and not column.is_star:
            parts = [exp.to_identifier(table), *(part.copy() for part in column.parts)]
            column.replace(
                exp.Column(**dict(zip(("this", "table", "db", "catalog"), parts[::-1], strict=False)))
            )
