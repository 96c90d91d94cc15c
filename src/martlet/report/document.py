"""Puts the data, the page and plotly into one file."""

import base64
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec
from jinja2 import Environment, StrictUndefined

from martlet.core.plotly_script import plotly_script
from martlet.core.rows import Rows
from martlet.report.reader import Section

MARK = '<meta name="generator" content="Martlet">'
MOST_BYTES = 9_900_000
_MOST_PLAIN_BYTES = 400_000
_PAGE = Path(__file__).with_name("page")
_SCRIPTS = ("format.js", "dom.js", "data.js", "table.js", "charts.js", "views/*.js", "app.js")
_JSON = msgspec.json.Encoder(decimal_format="number")


def document(sections: Mapping[str, Section], *, is_anonymous: bool) -> str:
    code = {
        "plotly": plotly_script().read_text("utf-8"),
        "script": "\n".join(
            file.read_text("utf-8") for name in _SCRIPTS for file in sorted(_PAGE.glob(name))
        ),
        "style": "\n".join(file.read_text("utf-8") for file in sorted(_PAGE.glob("*.css"))),
    }
    template = (_PAGE / "report.html").read_text("utf-8")
    data = {name: _packed(section) for name, section in sections.items() if name != "catalog"}
    used = sum(len(text.encode()) for text in (template, *code.values(), *data.values()))
    data["catalog"] = _fitted(sections["catalog"], MOST_BYTES - used)
    page = Environment(autoescape=True, undefined=StrictUndefined).from_string(template)
    return page.render(
        code, data=data, mark=MARK, is_anonymous=is_anonymous, days=sections["spend"].get("days")
    )


def _fitted(catalog: Section, room: int) -> str:
    """The only list with no cap of its own. Its last columns go first, then its last tables."""
    if not catalog:
        return _packed(catalog)
    tables, columns = catalog["tables"], catalog["columns"]
    whole = Rows(("tables", "columns"), [(len(tables), sum(filter(None, tables.column("column_count"))))])
    while len(text := _packed({"tables": tables, "columns": columns, "whole": whole})) > room and tables:
        part = 0.9 * max(0, room) / len(text)
        if len(columns) > len(tables):
            columns = columns[: int(len(columns) * part)]
        else:
            tables = tables[: int(len(tables) * part)]
            columns = Rows(columns.columns, [row for row in columns.tuples if row[0] < len(tables)])
    return text


def _packed(section: Section) -> str:
    """JSON by column that cannot end a script element. A large one is deflated, in base 64."""
    text = _JSON.encode(
        {name: {c: _short(rows.column(c)) for c in rows.columns} for name, rows in section.items()}
    )
    if len(text) > _MOST_PLAIN_BYTES:
        return base64.b64encode(zlib.compress(text, 4)).decode()
    return text.decode().replace("<", "\\u003c")


def _short(values: list[Any]) -> list[Any]:
    """The last digits of a float are noise, and do not compress."""
    if float not in set(map(type, values)):
        return values
    return [value and float(f"{value:.10g}") for value in values]
