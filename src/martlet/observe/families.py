"""Sorts the type names of every warehouse into families."""

import re
from functools import cache

_FAMILIES = {
    "Nested": r"(array|struct|map|record|union|list|vector)\b|.*\]$",
    "JSON": r"(jsonb?|variant|object|super)\b",
    "Spatial": r"(geography|geometry|sdo_geometry|point|polygon|linestring)\b",
    "UUID": r"(uuid|uniqueidentifier)\b",
    "Boolean": r"(bool|boolean|bit)$|(tinyint|bit)\(1\)",
    "Date/Time": r"(date|time|smalldatetime|interval|year)",
    "Numeric": r"(u?(tiny|small|medium|big|huge)?int(eger|\d+)?|(big)?(numeric|decimal)|number|(dec)?float\d*"
    r"|double|real|(small)?money|binary_(float|double))\b",
    "Binary": r"(bytes|bytea|(var)?binary|varbyte|(tiny|medium|long)?blob|(long )?raw|image|bfile)\b",
    "Text": r"(n?(var)?char2?|character|bpchar|string|(n|ci|tiny|medium|long)?text|n?clob|enum|name)\b",
}


@cache
def family(data_type: str) -> str:
    """
    >>> [family(name) for name in ("NUMERIC(12,2)", "interval", "integer[]", "character varying(3)", "ltree")]
    ['Numeric', 'Date/Time', 'Nested', 'Text', 'Other']
    """
    return next((name for name, rule in _FAMILIES.items() if re.match(rule, data_type.lower())), "Other")
