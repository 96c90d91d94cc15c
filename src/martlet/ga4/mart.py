"""Binds the GA4 models to their settings."""

import re
from datetime import date
from pathlib import Path

from martlet.core.dates import ALL_TIME, parse_day
from martlet.ga4.channels import channel_rules, source_patterns
from martlet.ga4.custom import add_columns, own_models
from martlet.ga4.settings import GA4Settings
from martlet.runner.mart import Mart
from martlet.runner.model import as_in_duckdb, load_models
from martlet.warehouse.workspace import Workspace

HISTORY = "loaded_events"


def ga4_mart(settings: GA4Settings, workspace: Workspace) -> Mart:
    schema = workspace.schema("ga4", settings.schema)
    models = dict(load_models(Path(__file__).with_name("models")))
    if workspace.is_local:
        models = as_in_duckdb(models)
    keys = add_columns(models, settings)
    if settings.models:
        models |= own_models(_located(workspace, settings.models), models, schema)
    listing = _located(workspace, settings.source_categories) if settings.source_categories else None
    stripped = "|".join(re.escape(name).replace(r"\*", "[^&=]*") for name in settings.strip_query_params)
    params = {
        "first_date": first_date(settings),
        "key_events": settings.key_events,
        "stripped_params": f"(?i)&(?:{stripped})(?:=[^&]*)?&" if stripped else "^$",
        "number_pattern": r"^[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d\d?)?$",
        "attribution_days": settings.attribution_days,
        "channel_rules": channel_rules(settings.channel_rules),
    }
    return Mart(schema, models, {**params, **source_patterns(listing), **keys})


def first_date(settings: GA4Settings) -> date:
    return parse_day(str(settings.start_date), '"ga4.start_date"') if settings.start_date else ALL_TIME.start


def _located(workspace: Workspace, path: str) -> Path:
    return Path(workspace.locate([path])[0])
