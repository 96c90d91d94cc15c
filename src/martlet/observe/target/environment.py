"""The environment that dbt has, which from version 1.12 includes a .env file."""

import subprocess
from dataclasses import replace
from functools import cache

from martlet.core.dbt_inputs import with_dotenv
from martlet.core.errors import WarehouseError
from martlet.observe.target.connection import python_of
from martlet.observe.target.site import Site

_IS_OLDER = """
from importlib.metadata import version
print([int(part) for part in version("dbt-core").split(".")[:2]] < [1, 12])"""


def as_dbt_sees(site: Site) -> Site:
    whole = with_dotenv(site.environ, site.working_dir)
    return replace(site, environ=whole) if len(whole) > len(site.environ) and _reads_dotenv(site) else site


def _reads_dotenv(site: Site) -> bool:
    """A dbt that is not a Python program is version 2."""
    try:
        return not _is_older(*python_of(site))
    except OSError, WarehouseError:
        return True


@cache
def _is_older(*python: str) -> bool:
    asked = subprocess.run([*python, "-c", _IS_OLDER], stdin=subprocess.DEVNULL, capture_output=True)
    return asked.stdout.split()[-1:] == [b"True"]
