"""Binds the history tables and their views to a schema."""

from dataclasses import replace
from pathlib import Path

from martlet.observe.settings import ObserveSettings
from martlet.runner.mart import Mart
from martlet.runner.model import load_models

# Commands that write tables. `dbt retry` reports the command that it repeats, but for dbt 2.
BUILDING = ("build", "run", "seed", "snapshot", "clone", "retry")
# Commands whose results say something about the warehouse.
RUNNING = (*BUILDING, "test", "freshness")


def observe_mart(settings: ObserveSettings, schema: str) -> Mart:
    models = dict(load_models(Path(__file__).with_name("models")))
    # columns.yml is taken: it has the descriptions that models share.
    models["columns"] = replace(models.pop("node_columns"), name="columns")
    return Mart(
        schema,
        {n: m for n, m in models.items() if settings.marts_enabled or not n.startswith(("dim_", "fact_"))},
    )
