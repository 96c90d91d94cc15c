"""Keeps lowered SQL beside Python's bytecode. Lowering it anew is a third of a short command's time."""

import hashlib
import sys
import zlib
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache, lru_cache
from importlib.metadata import version
from importlib.util import cache_from_source
from pathlib import Path

from martlet.core.errors import InputError
from martlet.core.files import replacing
from martlet.warehouse.duck.marks import MARK, rules_stamp
from martlet.warehouse.query import Query

_FOLDER = Path(cache_from_source(__file__)).with_name("lowered")


def lower(query: Query, param: Callable[[str], str], tables: Mapping[str, str]) -> str:
    """DuckDB SQL that gives what BigQuery would. `param` and `tables` give DuckDB text for names."""
    parts = _template(query.sql, frozenset(tables), query.streamed, query.by_user).split(MARK)
    parts[1::2] = [param(name[1:]) if name[0] == "@" else tables[name] for name in parts[1::2]]
    return "".join(parts)


@lru_cache(maxsize=256)
def _template(sql: str, tables: frozenset[str], streamed: frozenset[str], by_user: bool) -> str:
    def file_of(rules: str) -> Path:
        key = repr((rules, sql, sorted(tables), sorted(streamed), by_user))
        return _FOLDER / hashlib.sha256(key.encode()).hexdigest()

    # Its checksum keeps a file that a crash cut short from passing as a shorter query.
    with suppress(OSError, zlib.error):
        return zlib.decompress(file_of(installed_rules()).read_bytes()).decode()
    from martlet.warehouse.duck.lowering import LOADED_RULES, lowered

    text = lowered(sql, tables, streamed, by_user)
    # A user's own model may hold values, which are not to be left in a shared installation.
    if not (by_user or sys.dont_write_bytecode):
        with suppress(InputError), replacing(file_of(LOADED_RULES)) as scratch:
            scratch.write_bytes(zlib.compress(text.encode()))
    return text


@cache
def installed_rules() -> str:
    return rules_stamp(version("sqlglot"))
