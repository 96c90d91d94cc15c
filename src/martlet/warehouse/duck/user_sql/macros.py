"""Expands the macros in this folder's SQL files, which stand in for GoogleSQL's functions.

They are written out in each query, so that it runs wherever it is printed, stored or handed to dbt.
"""

import re
from collections.abc import Callable, Sequence
from pathlib import Path

from sqlglot import exp
from sqlglot.errors import ErrorLevel, UnsupportedError

from martlet.warehouse.duck.trees import FLOAT_AS_TEXT, call

PREFIX = "bq_"
_DEFINITION = re.compile(rf"^CREATE MACRO {PREFIX}(\w+)\((.*?)\) AS(.*?);$", re.MULTILINE | re.DOTALL)
_TOKEN = re.compile(r"'[^']*'|\w*\(|[\w.]+|\s+|.")
# The parameters and the body, by name and number of parameters.
MACROS = {
    (name, len(parameters)): (parameters, body.replace("FLOAT_AS_TEXT", FLOAT_AS_TEXT))
    for file in Path(__file__).parent.glob("*.sql")
    for name, listed, body in _DEFINITION.findall(file.read_text("utf-8"))
    for parameters in [re.findall(r"\w+", listed)]
}


def macro(name: str, *arguments: exp.Expr) -> exp.Expr:
    return _applied(lambda given: _expanded(name, given), arguments)


def strict_cast(name: str, value: exp.Expr, kind: str) -> exp.Expr:
    """Fails where the macro `name` gives NULL for a value."""
    return _applied(
        lambda given: _expanded("or_fail", [_expanded(name, given), *given, f"'{kind}'"]), [value]
    )


def apart(node: exp.Expr) -> exp.Expr:
    """For a call that sqlglot writes and then parses again, which it cannot do with a macro inside."""
    value = node.this

    def write(given: list[str]) -> str:
        node.set("this", exp.Var(this=given[0]))
        return node.sql("duckdb", unsupported_level=ErrorLevel.RAISE)

    return _applied(write, [value])


def _applied(write: Callable[[list[str]], str], arguments: Sequence[exp.Expr]) -> exp.Expr:
    """A macro copies its arguments at each mention, which nested calls would multiply. A lambda does not."""
    given: list[str] = []
    bound: dict[str, exp.Expr] = {}
    for argument in arguments:
        if isinstance(argument, exp.Literal | exp.RawString):
            given.append(argument.sql("duckdb"))
        elif argument.is_number:
            given.append(f"({argument.sql('duckdb')})")
        else:
            given.append(f"martlet_{len(bound)}")
            bound[given[-1]] = argument
    # As text, which no later rewrite takes for GoogleSQL.
    body = exp.Var(this=write(given))
    if not bound:
        return body
    function = exp.Lambda(this=body, expressions=list(map(exp.to_identifier, bound)), colon=True)
    return call("invoke", function, *bound.values())


def _expanded(name: str, arguments: Sequence[str]) -> str:
    """By tokens, since sqlglot's parser takes a variable for the name of a date part."""
    if (name, len(arguments)) not in MACROS:
        raise UnsupportedError(f"a call of {name.upper()} has the wrong number of arguments")
    parameters, body = MACROS[name, len(arguments)]
    values = dict(zip(parameters, arguments, strict=True))
    # Each open bracket, with the function before it and the items inside it so far.
    brackets = [("", [""])]
    for token in _TOKEN.findall(body):
        if token.endswith(("(", "[")):
            brackets.append((token, [""]))
        elif token == ",":
            brackets[-1][1].append("")
        elif token in (")", "]"):
            opening, items = brackets.pop()
            brackets[-1][1][-1] += (
                _expanded(opening[len(PREFIX) : -1], [_operand(item) for item in items if item])
                if opening.startswith(PREFIX)
                else opening + ",".join(items) + token
            )
        else:
            brackets[-1][1][-1] += " " if token.isspace() else values.get(token, token)
    return _operand(brackets[0][1][0])


def _operand(sql: str) -> str:
    return sql.strip() if sql.strip().isidentifier() else f"({sql.strip()})"
