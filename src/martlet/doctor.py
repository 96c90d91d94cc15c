"""`martlet doctor`: tries what a build would need, and writes nothing."""

import os
from collections.abc import Callable, Mapping
from datetime import date
from functools import partial
from pathlib import Path

from martlet.core.config import SETTINGS_FILE
from martlet.core.errors import MartletError
from martlet.core.rows import Rows
from martlet.core.sources import Address
from martlet.metrics.api import Metrics
from martlet.metrics.catalog import BUILT_IN, Unusable
from martlet.runner.result import Capability
from martlet.warehouse.query import Query
from martlet.warehouse.workspace import Workspace

# Exports arrive a day late, and dbt may rest over a weekend. Sizes are often measured monthly.
_STALE_AFTER_DAYS = {"cost": 2, "ga4": 2, "observe": 3, "sizes": 35}
Verdict = tuple[str, str] | None


def examine(
    workspace: Workspace, capabilities: Mapping[str, Capability], metrics: Metrics, today: date
) -> Rows:
    rows: list[tuple[str, str, str]] = []

    def check(name: str, attempt: Callable[[], Verdict]) -> bool:
        try:
            verdict = attempt()
        except MartletError as error:
            verdict = ("fault", str(error))
        if verdict:
            rows.append((name, *verdict))
        return not verdict or verdict[0] == "ok"

    file = workspace.folder / SETTINGS_FILE
    rows.append(("settings", "ok", f"{file} is valid." if file.exists() else f"No {file}; none is needed."))
    if check("warehouse", partial(_warehouse, workspace)):
        for name, capability in capabilities.items():
            check(f"{name} sources", partial(_sources, workspace, capability))
            check(f"{name} freshness", partial(_freshness, workspace, name, capability, today))
    check("metrics", partial(_definitions, metrics))
    return Rows(("check", "status", "detail"), list(rows))


def _warehouse(workspace: Workspace) -> Verdict:
    place = workspace.warehouse
    with workspace.open() as warehouse:
        warehouse.read_only_rows("SELECT 1")
    if not isinstance(place, Path):
        return "ok", f"Logged in, and may run jobs for {place}. Only a build can prove the right to write."
    nearest = next(path for path in (place, *place.absolute().parents) if path.exists())
    if nearest != place and not nearest.is_dir():
        return "fault", f"{nearest} is a file, so it cannot hold {place.name}. Set --warehouse."
    if not os.access(nearest, os.W_OK):
        return "fault", f"{nearest} is not writable. Change its permissions, or set --warehouse."
    return "ok", f"{place} opens." if place.exists() else f"The first build will create {place}."


def _sources(workspace: Workspace, capability: Capability) -> Verdict:
    if not (sources := capability.configured_sources):
        return None
    plan = capability.build(dry_run=True)
    # A dry run only names what a build would measure.
    for source in plan.measured:
        if address := Address.parse(source):
            from martlet.sizes.remote import reach

            reach(workspace, address)
    waiting = any(step["model"] not in plan.measured for step in plan.steps)
    return "ok", f"{', '.join(sources)} can be read" + (
        "; `martlet build` has work to do." if waiting else "."
    )


def _definitions(metrics: Metrics) -> Verdict:
    own = [entry for entry in metrics.catalog().entries.values() if entry.origin != BUILT_IN]
    for entry in own:
        if isinstance(entry, Unusable) and not entry.sound:
            return "fault", entry.problem
    return ("ok", "Definitions can be read. `martlet metrics validate` tries them.") if own else None


def _freshness(workspace: Workspace, name: str, capability: Capability, today: date) -> Verdict:
    mart = capability.mart
    with workspace.open() as warehouse:
        built = warehouse.tables(mart.schema)
        newest = [
            warehouse.rows(
                Query(
                    f"SELECT DATE(MAX(`{model.partition_by}`)) FROM kept",
                    tables={"kept": mart.table(table).name},
                )
            ).tuples[0][0]
            for table, model in mart.models.items()
            if model.kind == "history" and model.partition_by and table in built
        ]
    if (day := max(filter(None, newest), default=None)) is None:
        return (
            ("stale", f"{mart.schema} is empty. Run `martlet build`.")
            if capability.configured_sources
            else None
        )
    if (age := (today - day).days) > _STALE_AFTER_DAYS[name]:
        return (
            "stale",
            f"The newest data is from {day}, {age} days ago. Run `martlet build`, or mend the export.",
        )
    return "ok", f"The newest data is from {day}."
