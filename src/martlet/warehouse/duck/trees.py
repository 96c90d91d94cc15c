"""What the rewrites of sqlglot's trees share."""

from collections.abc import Callable

from sqlglot import exp

# The class of a node's parent, and the argument that the node is of it.
Place = tuple[type, str | None]

# BigQuery writes 16.0 as 16, with 15 digits or else 17.
FLOAT_AS_TEXT = (
    "lambda martlet_float: IF(CAST(printf('%.15g', martlet_float) AS DOUBLE) = martlet_float, "
    "printf('%.15g', martlet_float), printf('%.17g', martlet_float))"
)


def call(name: str, *arguments: exp.Expr) -> exp.Expr:
    return exp.Anonymous(this=name, expressions=list(arguments))


def cast(node: exp.Expr, to: exp.DType) -> exp.Expr:
    return exp.Cast(this=node, to=exp.DataType(this=to))


def swap(node: exp.Expr, rewrite: Callable[..., exp.Expr]) -> None:
    """Replace the node by its rewrite, which may hold the node itself."""
    placeholder = exp.Null()
    place = (type(node.parent), node.arg_key)
    node.replace(placeholder)
    placeholder.replace(rewrite(node, place))
