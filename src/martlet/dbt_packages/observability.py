"""The package `dbt_observability`, and what its hook has the plugin do."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from martlet.core.config import SETTINGS_FILE
from martlet.core.sources import SourceFile
from martlet.core.yaml_files import read_yaml
from martlet.dbt_packages import jinja
from martlet.dbt_packages.package import NOTICE, Files, package_files
from martlet.observe.recording.artifacts import Manifest
from martlet.observe.recording.files import read_artifact
from martlet.observe.settings import ObserveSettings
from martlet.observe.target.flavours import FLAVOURS

NAME = "dbt_observability"
# Named unlike the tables of history, since a project's own `+materialized` can make a table of it.
_PLACE = "martlet_schema"


def observability(settings: ObserveSettings) -> Files:
    baked = {
        "database": settings.target_database,
        "schema": settings.target_schema,
        "threshold": settings.rowcount_diff_threshold_pct,
        "times": {name: flavour.time_literal for name, flavour in FLAVOURS.items()},
    }
    return package_files(NAME, models={"+schema": "observability"}) | {
        "macros/settings.sql": jinja.returning("settings()", jinja.value(baked)),
        f"models/sources/{_PLACE}.sql": f"{{# {NOTICE} #}}\n"
        "-- History is kept in the database and schema that dbt gives this model.\n"
        "{{ config(materialized='ephemeral') }}\nSELECT 1 AS one\n",
    }


def hook_defaults(folder: Path, manifest: Path, environ: Mapping[str, str]) -> dict[str, Any]:
    """History goes to the package's `+database` and `+schema`, unless Martlet's settings say otherwise."""
    parsed = read_artifact(SourceFile(manifest)) if manifest.is_file() else None
    node = parsed.nodes.get(f"model.{NAME}.{_PLACE}") if isinstance(parsed, Manifest) else None
    file = folder / SETTINGS_FILE
    given = ((read_yaml(file) if file.is_file() else None) or {}).get("observe") or {}
    defaults = {
        "history_in_target": True,
        "target_database": node and node.database,
        "target_schema": node and node.schema,
    }
    return {
        name: value
        for name, value in defaults.items()
        if given.get(name) is None and not environ.get(f"MARTLET_OBSERVE_{name.upper()}")
    }
