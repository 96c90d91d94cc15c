"""Writes the dashboard as Grafana 11.6 and its BigQuery data source 3.2 import it."""

from itertools import count
from typing import Any

from martlet.core.errors import SettingsError
from martlet.report.grafana.panels import ROWS, Panel
from martlet.runner.mart import Mart
from martlet.warehouse.bigquery.dialect import BigQueryDialect
from martlet.warehouse.googlesql import fill

_PLUGIN = "grafana-bigquery-datasource"
_SOURCE = {"type": _PLUGIN, "uid": "${datasource}"}
_HEIGHT = 9
# $__timeFilter would compare a DATE with a timestamp, and a wrapped column may be no partition filter.
_GRAFANA_VALUES = {
    "first_day": "DATE(TIMESTAMP_MILLIS(${__from}))",
    "last_day": "DATE(TIMESTAMP_MILLIS(${__to}))",
    "usernames": "REGEXP_EXTRACT_ALL(LOWER(${username:singlequote}), r'[^, ]+')",
    "user_types": "ARRAY<STRING>[${user_type:singlequote}]",
}
Json = dict[str, Any]
# Neither asks BigQuery for its choices, so opening the dashboard bills only its panels.
_FILTERS: list[Json] = [
    {
        "type": "textbox",
        "name": "username",
        "label": "Usernames",
        "description": "Separated by commas.",
        "query": "",
    },
    {
        "type": "custom",
        "name": "user_type",
        "label": "User type",
        "query": "User,Service Account,Unknown",
        "multi": True,
        "includeAll": True,
        "allowCustomValue": False,
        "current": {"text": "All", "value": "$__all"},
    },
]


def dashboard(mart: Mart, project: str | None, location: str | None) -> Json:
    """Without a project, the dashboard has a box to type it into."""
    if "rpt_bigquery_usage_cost_daily" not in mart.models:
        raise SettingsError('The dashboard reads the reports. Set "cost.reports" to true.')
    dialect = BigQueryDialect(project or "${project}")
    tables = {name: dialect.table(mart.table(name).name) for name in mart.inputs}

    def target(sql: str, kind: str = "table") -> Json:
        return {
            "refId": "A",
            "datasource": _SOURCE,
            "rawSql": fill(sql, _GRAFANA_VALUES.__getitem__, tables),
            "format": 0 if kind == "timeseries" else 1,
            "rawQuery": True,
            "editorMode": "code",
            **({"location": location} if location else {}),
        }

    variables: list[Json] = [
        {"type": "datasource", "name": "datasource", "label": "Data source", "query": _PLUGIN}
    ]
    if not project:
        variables.append({"type": "textbox", "name": "project", "label": "Project", "query": ""})
    variables += _FILTERS

    panels, ids, y = [], count(1), 0
    for title, row in ROWS.items():
        place = {"x": 0, "y": y, "w": 24, "h": 1}
        panels.append(
            {
                "type": "row",
                "id": next(ids),
                "title": title,
                "collapsed": False,
                "panels": [],
                "gridPos": place,
            }
        )
        used = 0
        for panel in row:
            place = {"x": used % 24, "y": y + 1 + used // 24 * _HEIGHT, "w": panel.width, "h": _HEIGHT}
            panels.append(
                _panel(panel)
                | {"id": next(ids), "gridPos": place, "targets": [target(panel.sql, panel.kind)]}
            )
            used += panel.width
        y += 1 + used // 24 * _HEIGHT
    return {
        "title": "BigQuery cost and usage",
        "tags": ["martlet"],
        "timezone": "utc",
        "schemaVersion": 41,
        "time": {"from": "now-30d", "to": "now"},
        "annotations": {"list": []},
        "templating": {"list": variables},
        "panels": panels,
    }


def _panel(panel: Panel) -> Json:
    filtered = "@usernames" in panel.sql
    return {
        "type": panel.kind,
        "title": panel.title,
        "description": "Follows the user filters." if filtered else "Covers all users.",
        "datasource": _SOURCE,
        "fieldConfig": {"defaults": {"unit": panel.unit}, "overrides": []},
    }
