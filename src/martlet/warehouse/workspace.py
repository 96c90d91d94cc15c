"""Where a capability works: the warehouse, the environment and the project folder."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

from martlet.core.errors import InputError, SettingsError
from martlet.core.progress import Progress
from martlet.core.sources import Address, SourceFile, expanded
from martlet.warehouse.base import Warehouse
from martlet.warehouse.dialect import Dialect
from martlet.warehouse.script import Script
from martlet.warehouse.settings import BigQuerySettings, DuckDBSettings

if TYPE_CHECKING:
    from martlet.warehouse.bigquery.engine import BigQuery
    from martlet.warehouse.duck.engine import DuckDB


@dataclass(frozen=True)
class Workspace:
    """Holds no connection: each call opens its own, so an idle library never locks the file."""

    folder: Path
    warehouse: Path | Address
    env: str = "prod"
    duckdb: DuckDBSettings = field(default_factory=DuckDBSettings)
    bigquery: BigQuerySettings = field(default_factory=BigQuerySettings)
    progress: Progress = field(default_factory=Progress)
    # A new BigQuery schema is created in this source's location.
    near: Address | None = None
    # How long the rows of a build's files are.
    row_bytes: int = 1

    def __post_init__(self) -> None:
        if isinstance(self.warehouse, Address) and self.warehouse.dataset:
            raise SettingsError(
                f"The warehouse is a whole project: bigquery://{self.warehouse.project}. "
                'Name datasets with "schema".'
            )

    @property
    def is_local(self) -> bool:
        return isinstance(self.warehouse, Path)

    @property
    def dialect(self) -> Dialect:
        if isinstance(self.warehouse, Address):
            from martlet.warehouse.bigquery.dialect import BigQueryDialect

            return BigQueryDialect(self.warehouse.project, self.bigquery.location)
        from martlet.warehouse.duck.dialect import DuckDialect

        return DuckDialect()

    def schema(self, capability: str, renamed: str | None) -> str:
        name = renamed or self.dialect.schema_prefix + capability
        return name if self.env == "prod" else f"{name}_{self.env.replace('-', '_')}"

    def locate(self, sources: Sequence[str]) -> list[str]:
        """Paths in settings start from the project's folder, not from where the command was typed."""
        return [text if "://" in text else str(self.folder / expanded(text)) for text in sources]

    def for_sources(
        self, files: Sequence[SourceFile], addresses: Sequence[Address], *, script: bool
    ) -> Workspace:
        """The workspace in which to build from these sources."""
        if addresses and script and self.is_local:
            # Only BigQuery can run a script that reads BigQuery, so it builds in the source's project.
            return replace(self, warehouse=Address(addresses[0].project))
        from martlet.warehouse.duck.row_sizes import row_bytes_of

        row_bytes = row_bytes_of(files, self.duckdb)
        return replace(self, near=next(iter(addresses), self.near), row_bytes=row_bytes)

    @contextmanager
    def open(self, *, write: bool = False, script: bool = False) -> Iterator[Warehouse]:
        if script:
            yield Script(self.dialect)
        elif isinstance(self.warehouse, Address):
            with self.remote(self.warehouse.project) as warehouse:
                yield warehouse
        else:
            from martlet.warehouse.duck.engine import DuckDB

            with closing(DuckDB(self.duckdb, self.warehouse, write=write, row_bytes=self.row_bytes)) as duck:
                yield duck

    @contextmanager
    def reading(self, schema: str, table: str, command: str) -> Iterator[Warehouse]:
        """Open the warehouse to read a mart, which `command` must have built."""
        with self.open() as warehouse:
            if table not in warehouse.tables(schema):
                raise InputError(f"{self.warehouse} has no {schema}.{table} yet. Run `{command}` first.")
            yield warehouse

    @contextmanager
    def local(self, opened: Warehouse | None = None) -> Iterator[DuckDB]:
        """The engine that reads files: the open warehouse if it is DuckDB, else one in memory."""
        from martlet.warehouse.duck.engine import DuckDB

        if isinstance(opened, DuckDB):
            yield opened
        else:
            with closing(DuckDB(self.duckdb, row_bytes=self.row_bytes)) as duck:
                yield duck

    @contextmanager
    def remote(self, project: str, opened: Warehouse | None = None) -> Iterator[BigQuery]:
        """The engine that reads BigQuery sources: the open warehouse if it is BigQuery, else a new client."""
        from martlet.warehouse.bigquery.engine import BigQuery

        if isinstance(opened, BigQuery):
            yield opened
            return
        with closing(BigQuery(project, self.bigquery, self.folder, self.progress, self.near)) as engine:
            yield engine
            if opened:
                opened.spent_elsewhere(engine.spend())
