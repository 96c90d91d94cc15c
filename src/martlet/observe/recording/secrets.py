"""Keeps the values of DBT_ENV_SECRET_* out of whatever is stored or printed."""

import json
import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import quote

PREFIX = "DBT_ENV_SECRET"
# dbt lets secrets into profiles and packages only, so these can match one by chance alone.
_NEVER_SECRET = frozenset(
    """command_invocation_id part node_id depends_on_nodes attached_node resource_type status checksum
    dbt_command dbt_version target_type materialization is_tested generic_data_type rowcount_source""".split()  # noqa: SIM905
)


class Secrets:
    """
    >>> Secrets({"DBT_ENV_SECRET_KEY": "hunter2"}).hide({"message": ["bad password hunter2"]})
    {'message': ['bad password *****']}
    """

    def __init__(self, environ: Mapping[str, str]) -> None:
        values = [value.strip() for name, value in environ.items() if name.upper().startswith(PREFIX)]
        spellings = {
            spelling
            for value in filter(None, values)
            for spelling in (
                value,
                json.dumps(value)[1:-1],
                json.dumps(value, ensure_ascii=False)[1:-1],
                repr(value)[1:-1],
                quote(value, safe=""),
                value.replace("'", "''"),
            )
        }
        # Messages are indented again line by line, so any white space matches any other.
        patterns = [r"\s+".join(map(re.escape, s.split())) for s in sorted(spellings, key=len, reverse=True)]
        self._pattern = re.compile("|".join(patterns)) if patterns else None

    def hide(self, value: Any) -> Any:
        if self._pattern is None:
            return value
        if isinstance(value, str):
            return self._pattern.sub("*****", value)
        if isinstance(value, dict):
            return {key: item if key in _NEVER_SECRET else self.hide(item) for key, item in value.items()}
        return [self.hide(item) for item in value] if isinstance(value, list) else value
