"""Where dbt takes variables from: dbt_project.yml, `env_var` and, since version 1.12, two more files."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from martlet.core.errors import InputError
from martlet.core.paths import is_file
from martlet.core.yaml_files import read_yaml

PROJECT_FILE = "dbt_project.yml"


def declared_vars(folder: Path, project: Any) -> tuple[Path, dict[str, Any]]:
    """The `vars` of the parsed project file, or else of vars.yml, and the file that has them."""
    file = folder / PROJECT_FILE
    if isinstance(project, dict) and not project.get("vars") and is_file(folder / "vars.yml"):
        file = folder / "vars.yml"
        project = read_yaml(file, like_dbt=True)
    declared = project.get("vars") if isinstance(project, dict) else None
    return file, declared if isinstance(declared, dict) else {}


def rendered(value: Any, environ: Mapping[str, str]) -> Any:
    """A value of dbt's YAML. KeyError names an unset variable; ValueError means that it needs dbt itself."""
    if not (isinstance(value, str) and re.search(r"\{[{%#]", value)):
        return value
    from jinja2 import StrictUndefined, TemplateError
    from jinja2.sandbox import SandboxedEnvironment

    def env_var(name: str, /, default: Any = None) -> Any:
        return environ[name] if default is None else environ.get(name, default)

    jinja = SandboxedEnvironment(undefined=StrictUndefined)
    jinja.filters.update(dict.fromkeys(("as_text", "as_number", "as_bool", "as_native"), lambda same: same))
    try:
        return jinja.from_string(value).render(env_var=env_var)
    except (TemplateError, TypeError, ArithmeticError) as error:
        raise ValueError(str(error)) from None


def with_dotenv(environ: Mapping[str, str], folder: Path) -> dict[str, str]:
    """Also what the nearest .env at or above the folder sets. The environment wins."""
    start = folder.resolve()
    places = (place / ".env" for place in (start, *start.parents))
    if not (file := next(filter(is_file, places), None)):
        return dict(environ)
    from dotenv.main import DotEnv

    try:
        values = DotEnv(file, encoding="utf-8", override=False).dict()
    except (OSError, UnicodeDecodeError) as error:
        raise InputError(f"{file}: cannot be read ({error}). Make it readable UTF-8.") from None
    return {name: value for name, value in values.items() if value is not None} | dict(environ)
