"""The library's front door."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import replace
from datetime import UTC, date, datetime
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec import structs

from martlet.core.config import SETTINGS_FILE, commented_settings, load_settings
from martlet.core.errors import InputError, SettingsError
from martlet.core.files import write_text
from martlet.core.progress import Progress
from martlet.core.rows import Rows
from martlet.core.sources import Address, Source, expanded
from martlet.settings import Settings
from martlet.warehouse.workspace import Workspace

if TYPE_CHECKING:
    from martlet.advice.alerts import Alerts
    from martlet.advice.api import Advice
    from martlet.cost.api import Cost
    from martlet.dbt_packages.api import DbtPackages
    from martlet.ga4.api import GA4
    from martlet.metrics.api import Metrics
    from martlet.observe.api import Observe
    from martlet.report.api import Report
    from martlet.runner.result import BuildResult, Capability
    from martlet.sizes.api import Sizes


class Project:
    """Everything that the `martlet` command does, returning data.

    `folder` may hold a martlet.yml and a dbt_project.yml. `warehouse`, `env` and `settings`, which has the
    form of martlet.yml, beat both files and the MARTLET_* variables in `environ`.
    """

    def __init__(
        self,
        folder: Source = ".",
        *,
        warehouse: Source | None = None,
        env: str | None = None,
        settings: Mapping[str, Any] | None = None,
        environ: Mapping[str, str] = os.environ,
        progress: Progress | None = None,
    ) -> None:
        self.folder = expanded(folder)
        if not self.folder.is_dir():
            raise SettingsError(f"{folder}: no such folder. Give the one that holds {SETTINGS_FILE}.")
        self._environ = environ
        flags = {"warehouse": warehouse and os.fspath(warehouse), "env": env}
        given = {**(settings or {}), **{name: value for name, value in flags.items() if value}}
        self.settings, self._given = load_settings(Settings, self.folder / SETTINGS_FILE, environ, given)
        # A path that was typed starts from the current folder; one in a file, from the file's.
        typed = warehouse or (environ.get("MARTLET_WAREHOUSE") and not given.get("warehouse"))
        start = Path() if typed else self.folder
        place = Address.parse(self.settings.warehouse) or start / expanded(self.settings.warehouse)
        duckdb = self.settings.duckdb
        if duckdb.temp_directory:
            spill = self.folder / expanded(duckdb.temp_directory)
            if not (spill.is_dir() and os.access(spill, os.W_OK)):
                raise SettingsError(f'"duckdb.temp_directory": {spill} is no writable folder. Create it.')
            duckdb = structs.replace(duckdb, temp_directory=str(spill))
        self.workspace = Workspace(
            self.folder,
            place,
            self.settings.env,
            duckdb,
            self.settings.bigquery,
            progress or Progress(),
        )

    @cached_property
    def cost(self) -> Cost:
        from martlet.cost.api import Cost

        return Cost(self.workspace, self.settings.cost)

    @cached_property
    def ga4(self) -> GA4:
        from martlet.ga4.api import GA4

        return GA4(self.workspace, self.settings.ga4)

    @cached_property
    def observe(self) -> Observe:
        from martlet.observe.api import Observe

        given = {path[-1] for path in self._given if path[0] == "observe"}
        return Observe(self.workspace, self.settings.observe, given, self._environ)

    @cached_property
    def metrics(self) -> Metrics:
        from martlet.metrics.api import Metrics

        marts = ("cost", "ga4", "observe", "sizes")
        schemas = {name: self.workspace.schema(name, getattr(self.settings, name).schema) for name in marts}
        return Metrics(self.workspace, self.settings.metrics, schemas)

    @cached_property
    def sizes(self) -> Sizes:
        from martlet.sizes.api import Sizes

        return Sizes(self.workspace, self.settings.sizes)

    @cached_property
    def advice(self) -> Advice:
        from martlet.advice.api import Advice

        return Advice(self.workspace, self.settings.advice, self.cost, self.observe, self.sizes)

    @cached_property
    def alerts(self) -> Alerts:
        from martlet.advice.alerts import Alerts

        return Alerts(self.workspace, self.settings.alerts, self.advice, self._environ)

    @cached_property
    def dbt(self) -> DbtPackages:
        from martlet.dbt_packages.api import DbtPackages

        return DbtPackages(self.workspace, self.settings, self.metrics, self._environ)

    @cached_property
    def report(self) -> Report:
        from martlet.report.api import Report

        return Report(self.workspace, self.cost, self.ga4, self.observe, self.sizes, self.advice)

    @property
    def _capabilities(self) -> dict[str, Capability]:
        return {"cost": self.cost, "ga4": self.ga4, "observe": self.observe, "sizes": self.sizes}

    @classmethod
    def demo(cls, folder: Source = "martlet-demo", *, progress: Progress | None = None) -> Project:
        """Write a made-up company's raw inputs into a folder, build them and write report.html there."""
        from martlet.demo.inputs import write_inputs

        write_inputs(expanded(folder))
        project = cls(folder, environ={}, progress=progress)
        project.build()
        project.report.write(project.folder / "report.html")
        return project

    def init(self) -> Path:
        """Write a martlet.yml that lists every setting, commented out."""
        path = self.folder / SETTINGS_FILE
        if path.exists():
            raise InputError(f"{path} already exists. Edit it, or move it away first.")
        write_text(path, commented_settings(Settings))
        return path

    def build(
        self, *, full_refresh: bool = False, dry_run: bool = False, print_sql: bool = False
    ) -> list[BuildResult]:
        """Build every capability that has sources in the settings."""
        configured = [
            capability for capability in self._capabilities.values() if capability.configured_sources
        ]
        if not configured:
            raise SettingsError(
                f'Nothing is configured. Set "cost.sources" in {SETTINGS_FILE} (`martlet init` writes one), '
                "or run `martlet cost build SOURCE`."
            )
        return [c.build(full_refresh=full_refresh, dry_run=dry_run, print_sql=print_sql) for c in configured]

    def doctor(self, today: date | None = None) -> Rows:
        """Check settings, sources, access and freshness. `status` is ok, stale or fault."""
        from martlet.doctor import examine

        return examine(self.workspace, self._capabilities, self.metrics, today or datetime.now(UTC).date())

    def grafana(self) -> dict[str, Any]:
        """A dashboard to import into Grafana, for the cost mart in BigQuery."""
        from martlet.cost.api import Cost
        from martlet.report.grafana.dashboard import dashboard

        place, bigquery = self.workspace.warehouse, self.settings.bigquery
        project = place.project if isinstance(place, Address) else None
        in_bigquery = replace(self.workspace, warehouse=Address(project or ""))
        return dashboard(Cost(in_bigquery, self.settings.cost).mart, project, bigquery.location)

    def sql(self, query: str) -> Rows:
        """Run one SELECT in the warehouse's own dialect."""
        place = self.workspace.warehouse
        with self.workspace.open() as warehouse:
            try:
                return warehouse.read_only_rows(query)
            except InputError as error:
                if isinstance(place, Path) and not place.exists():
                    raise InputError(
                        f"{error} There is no {place} yet: build first, or set --warehouse."
                    ) from None
                raise
