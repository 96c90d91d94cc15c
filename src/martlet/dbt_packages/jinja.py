"""Writes Jinja in which all text stays text, but for the holes that were asked for."""

import json
import re
import secrets
from collections.abc import Iterator
from typing import Any

# Braces, % and # are spelled as codes, since dbt looks for its blocks before Jinja reads the strings.
_SPECIAL = re.compile(r"""[^ -~]|["\\{}%#]""")
_OPENING = re.compile(r"\{(?=[{%#\r]|\Z)|\r")


def string(text: str) -> str:
    r"""
    >>> print(string('{{ "é" }}'))
    "\x7b\x7b \x22\xe9\x22 \x7d\x7d"
    """

    def code(match: re.Match[str]) -> str:
        point = ord(match[0])
        return "\\n" if match[0] == "\n" else f"\\x{point:02x}" if point < 256 else f"\\U{point:08x}"

    return f'"{_SPECIAL.sub(code, text)}"'


def value(data: Any) -> str:
    """An expression for plain data."""
    if isinstance(data, dict):
        return "{ " + ", ".join(f"{value(key)}: {value(item)}" for key, item in data.items()) + " }"
    if isinstance(data, list | tuple):
        return f"[{', '.join(map(value, data))}]"
    if data is None:
        return "none"
    return json.dumps(data) if isinstance(data, bool | int | float) else string(str(data))


def escaped(text: str) -> str:
    """A template that renders as the text."""
    return _OPENING.sub(lambda match: f"{{{{ {string(match[0])} }}}}", text)


def macro(signature: str, body: str) -> str:
    return f"{{% macro {signature} -%}}\n{body}\n{{%- endmacro %}}\n\n"


def returning(signature: str, expression: str) -> str:
    return macro(signature, f"{{{{ return({expression}) }}}}")


class Holes:
    """Stand-ins that pass through the writing of SQL, and then become Jinja expressions."""

    def __init__(self) -> None:
        self._expressions: dict[str, str] = {}

    def add(self, expression: str, stand_in: str | None = None) -> str:
        """The stand-in is random, so that no user's text holds it."""
        stand_in = stand_in or f"hole_{secrets.token_hex(12)}"
        self._expressions[stand_in] = expression
        return stand_in

    def _pieces(self, sql: str) -> Iterator[tuple[str, str | None]]:
        pattern = "|".join(map(re.escape, self._expressions)) or "(?!)"
        pieces = re.split(f"({pattern})", sql)
        return zip(pieces[::2], [*(self._expressions[key] for key in pieces[1::2]), None], strict=True)

    def template(self, sql: str) -> str:
        return "".join(
            escaped(text) + (f"{{{{ {hole} }}}}" if hole else "") for text, hole in self._pieces(sql)
        )

    def expression(self, sql: str) -> str:
        listed = [part for text, hole in self._pieces(sql) for part in (string(text), hole) if part]
        return f"[{', '.join(listed)}] | join"
