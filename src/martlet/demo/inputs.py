"""Writes the demo's folder."""

from pathlib import Path

from martlet.core.config import SETTINGS_FILE
from martlet.core.dbt_inputs import PROJECT_FILE
from martlet.core.errors import InputError
from martlet.core.files import write_text
from martlet.demo import dbt_history, shop, size_history
from martlet.demo.company import CALENDAR
from martlet.demo.entries import write_log
from martlet.demo.workload import Day

_MARK = "# Written by `martlet demo`, which replaces this file and its warehouse.\n"
_SETTINGS = """
cost:
  sources: [logs]
  prod_datasets: [marts]
  stage_datasets: [staging]
  reservation_editions: {dashboards: enterprise}
  custom_clients:
    - {client_name: Looker, user_agent: Looker}
  client_tiers:
    tier_3: [Looker]
    tier_4: [Hightouch]

alerts:
  monthly_budget_usd: 11500
"""


def write_inputs(folder: Path) -> None:
    _claim(folder)
    for day in CALENDAR:
        write_log(folder / "logs" / f"{day}.jsonl.gz", Day(day).entries())
    shop.write_ga4(folder)
    dbt_history.write_dbt(folder)
    size_history.write_sizes(folder)


def _claim(folder: Path) -> None:
    """Made-up jobs must never get into a real project's history."""
    settings = folder / SETTINGS_FILE
    if not (settings.is_file() and settings.read_bytes().startswith(_MARK.encode())):
        for name in (SETTINGS_FILE, PROJECT_FILE, "martlet.duckdb", "logs", "ga4", "dbt", "sizes"):
            if (folder / name).exists():
                raise InputError(f"{folder / name} is not the demo's. Give `martlet demo` a new folder.")
    write_text(settings, _MARK + _SETTINGS + shop.SETTINGS + dbt_history.SETTINGS + size_history.SETTINGS)
    for name in ("martlet.duckdb", "martlet.duckdb.wal"):
        (folder / name).unlink(missing_ok=True)
