"""Finds and fills in the bare names and `@parameters` of GoogleSQL text, leaving the rest as written."""

import re
from collections.abc import Callable, Mapping
from functools import cache

_TOKEN = re.compile(
    r"""
      --[^\n]* | \#[^\n]* | /\*.*?\*/
    | '{3}(?:\\.|[^\\])*?'{3} | "{3}(?:\\.|[^\\])*?"{3}
    | '(?:\\.|[^\\'])*' | "(?:\\.|[^\\"])*" | `(?:\\.|[^\\`])*`
    | (?<!@)@(?P<param>\w+)
    | \bDISTINCT\s+FROM\b
    | \bEXTRACT\s*\(\s*\w+(?:\s*\(\s*\w+\s*\))?\s+FROM\b
    | \b(?P<cte>\w+)\s+AS\s*\(
    | \b(?:FROM|JOIN)\s+(?P<table>\w+)\b(?![.(-])
    """,
    re.VERBOSE | re.DOTALL | re.IGNORECASE,
)
_ALIAS = re.compile(
    r"\s+(?!(?:CROSS|EXCEPT|FULL|GROUP|HAVING|INNER|INTERSECT|JOIN|LEFT|LIMIT|ON|ORDER|QUALIFY|RIGHT"
    r"|UNION|USING|WHERE|WINDOW)\b)\w",
    re.IGNORECASE,
)
_LEADING_WITH = re.compile(r"(?:\s|--[^\n]*\n)*(WITH(?:\s+RECURSIVE)?\s)?", re.IGNORECASE)


@cache
def _names(sql: str) -> dict[str, frozenset[str]]:
    found = _TOKEN.findall(sql)
    return {group: frozenset(row[n - 1] for row in found) - {""} for group, n in _TOKEN.groupindex.items()}


def parameters(sql: str) -> frozenset[str]:
    return _names(sql)["param"]


def bare_names(sql: str) -> frozenset[str]:
    """What follows FROM and JOIN, less the query's own CTEs.

    >>> sorted(bare_names("WITH a AS (SELECT 'FROM x' FROM jobs) SELECT * FROM a JOIN days USING (d)"))
    ['days', 'jobs']
    """
    return _names(sql)["table"] - _names(sql)["cte"]


def fill(sql: str, param: Callable[[str], str], tables: Mapping[str, str]) -> str:
    """Replace each parameter and each bare name in `tables`.

    >>> fill("SELECT '@n', @n FROM jobs WHERE TRUE", lambda name: "1", {"jobs": "`p.d.jobs`"})
    "SELECT '@n', 1 FROM `p.d.jobs` AS jobs WHERE TRUE"
    """
    bare = bare_names(sql)

    def replace(match: re.Match[str]) -> str:
        if match["param"]:
            return param(match["param"])
        name = match["table"]
        if name not in tables or name not in bare:
            return match[0]
        alias = "" if _ALIAS.match(sql, match.end()) else f" AS {name}"
        return match[0].removesuffix(name) + tables[name] + alias

    return _TOKEN.sub(replace, sql)


def with_ctes(sql: str, ctes: Mapping[str, str]) -> str:
    """Put named queries in front of a query's own CTEs."""
    if not ctes:
        return sql
    opening = _LEADING_WITH.match(sql)
    assert opening is not None
    named = ",\n\n".join(f"{name} AS (\n{body.strip()}\n)" for name, body in ctes.items())
    joint = ("", ",\n\n") if opening[1] else ("WITH ", "\n\n")
    return f"{opening[0]}{joint[0]}{named}{joint[1]}{sql[opening.end() :]}"
