"""What every generated package has: its project file, its fixed macros and its guard."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

from martlet.core.dbt_inputs import PROJECT_FILE
from martlet.dbt_packages import jinja

# Paths within a package or project, and their text.
Files = dict[str, str]
FOLDER = "martlet_packages"
NOTICE = "Written by `martlet dbt sync`, which overwrites any edit."


def as_yaml(document: Mapping[str, Any]) -> str:
    return f"# {NOTICE}\n" + yaml.dump(dict(document), Dumper=yaml.CSafeDumper, sort_keys=False, width=110)


def package_files(name: str, *macro_folders: str, models: Mapping[str, Any] | None = None) -> Files:
    project = {"name": name, "version": "1.0.0", "config-version": 2, "require-dbt-version": ">=1.8.0"}
    files = {PROJECT_FILE: as_yaml(project | ({"models": {name: dict(models)}} if models else {}))}
    for folder in (*macro_folders, name):
        for path in sorted((Path(__file__).with_name("macros") / folder).glob("*.sql")):
            files[f"macros/{path.name}"] = path.read_text("utf-8").replace("PACKAGE", name)
    return files


def guard(variables: Mapping[str, Any], environment: Mapping[str, str]) -> str:
    """A macro that stops dbt where a variable no longer has the value that the SQL was written for."""
    stop = "exceptions.raise_compiler_error(name ~ ' has changed since the last sync: run martlet dbt sync.')"
    return jinja.macro(
        "check_variables()",
        f"""{{%- for name, synced in {jinja.value(dict(variables))}.items() if execute -%}}
  {{%- set given = var(name, none) -%}}
  {{%- if given != synced and (given | string) != (synced | string) %}}{{% do {stop} %}}{{% endif -%}}
{{%- endfor -%}}
{{%- for name, synced in {jinja.value(dict(environment))}.items() if execute -%}}
  {{%- if env_var(name, '') != synced %}}{{% do {stop} %}}{{% endif -%}}
{{%- endfor -%}}""",
    )
