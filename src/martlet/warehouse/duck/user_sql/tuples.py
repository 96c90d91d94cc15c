"""Compares structs that are spelled out field by field, since DuckDB's own comparison equates NULL fields."""

from sqlglot import exp

from martlet.warehouse.duck.trees import Place


def fields_of(node: exp.Expr) -> list[exp.Expr]:
    listed = node.expressions if isinstance(node, exp.Tuple | exp.Struct) else []
    return [field.expression if isinstance(field, exp.PropertyEQ) else field for field in listed]


def _are_alike(left: exp.Expr, right: exp.Expr) -> bool:
    return len(fields_of(left)) == len(fields_of(right)) > 0


def _equal(left: exp.Expr, right: exp.Expr) -> exp.Expr:
    pairs = zip(fields_of(left), fields_of(right), strict=True)
    return exp.paren(exp.and_(*(exp.paren(a).eq(exp.paren(b)) for a, b in pairs)))


def compared(node: exp.EQ | exp.NEQ, place: Place) -> exp.Expr:
    if not _are_alike(node.this, node.expression):
        return node
    same = _equal(node.this, node.expression)
    return same if isinstance(node, exp.EQ) else exp.paren(exp.not_(same))


def among(node: exp.In, place: Place) -> exp.Expr:
    if node.expressions and all(_are_alike(node.this, other) for other in node.expressions):
        return exp.paren(exp.or_(*(_equal(node.this, other) for other in node.expressions)))
    select = node.args["query"].unnest() if node.args.get("query") else None
    if not (isinstance(select, exp.Select) and fields_of(node.this)):
        return node
    columns = select.expressions if select.args.get("kind") == "STRUCT" else fields_of(select.expressions[0])
    if columns:
        # Against several columns, DuckDB does treat NULL as unknown.
        node.set("this", exp.Tuple(expressions=fields_of(node.this)))
        select.set("kind", None)
        select.set("expressions", columns)
    return node
