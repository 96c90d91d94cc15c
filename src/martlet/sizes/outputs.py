"""Writes a run's rows to a CSV file or a BigQuery table, as bq_column_sizes does."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

from martlet.core.errors import InputError
from martlet.core.files import write_text
from martlet.core.formats import as_csv
from martlet.core.rows import Row, Rows
from martlet.core.sources import Address, SourceFile
from martlet.sizes.history import TABLE_TEXT
from martlet.sizes.mart import SEVEN, SIZE_COLUMNS, table_key
from martlet.sizes.periods import Run
from martlet.warehouse.base import Warehouse
from martlet.warehouse.query import Query, Table, TableName
from martlet.warehouse.shapes import fold
from martlet.warehouse.workspace import Workspace

_NAMES = tuple(column.name for column in SIZE_COLUMNS)


def output_to(
    workspace: Workspace, place: Path | Address, disposition: str, run: Run
) -> CsvOutput | TableOutput:
    """Checked already, so that a long scan does not end in a refusal."""
    mode = disposition.lower().removeprefix("write_")
    if mode not in ("empty", "truncate", "append"):
        raise InputError(f'--write-disposition: "{disposition}" is not write_empty, truncate or append.')
    output = (
        CsvOutput(workspace, place, mode)
        if isinstance(place, Path)
        else TableOutput(workspace, place, mode, run)
    )
    output.check()
    return output


def _not_empty(place: object) -> InputError:
    return InputError(
        f"{place} already has rows, and --write-disposition is write_empty. Use truncate or append."
    )


def _not_sizes(place: object) -> InputError:
    return InputError(f"{place} holds something other than column sizes. Move it, or write somewhere else.")


def _period(row: Row) -> tuple[object, ...]:
    return row["job_partition"], table_key(row)


@dataclass(frozen=True)
class CsvOutput:
    workspace: Workspace
    place: Path
    mode: str

    def check(self) -> None:
        self._old_rows()

    def _old_rows(self) -> list[Row]:
        if self.place.exists() and not self.place.is_file():
            raise InputError(f"{self.place} is not a regular file. Give -o a file's path.")
        file = SourceFile(self.place)
        if not self.place.exists() or file.format == "empty":
            return []
        if self.mode == "empty":
            raise _not_empty(self.place)
        from martlet.sizes.saved import read_rows
        from martlet.warehouse.duck.csv_files import find_header

        def is_ours(names: Sequence[str]) -> bool:
            return set(map(fold, SEVEN)) <= set(map(fold, names)) <= {"", *map(fold, _NAMES)}

        if file.format != "text" or file.gzipped or not find_header(file, is_ours):
            raise _not_sizes(self.place)
        with self.workspace.local() as duck:
            return read_rows(duck, [file])[file.key][1]

    def write(self, rows: Sequence[Row]) -> None:
        filters = {_period(row): row["partition_filter"] or "" for row in rows}

        def is_replaced(old: Row) -> bool:
            """Runs of one period stay side by side only if they were limited to different partitions."""
            new, limit = filters.get(_period(old)), old["partition_filter"] or ""
            if old["measured_at"] is None and old["table_partition"]:
                limit = f"{old['table_partition']:%Y%m%d%H}"
            return new is not None and (new.startswith(limit) or limit.startswith(new))

        kept = [old for old in self._old_rows() if self.mode == "append" or not is_replaced(old)]
        cells = [
            tuple(
                value.isoformat() if isinstance(value, datetime) else value for value in map(row.get, _NAMES)
            )
            for row in (*kept, *rows)
        ]
        write_text(self.place, as_csv(Rows(_NAMES, cells)))


@dataclass(frozen=True)
class TableOutput:
    workspace: Workspace
    place: Address
    mode: str
    run: Run

    def check(self) -> None:
        if not (self.place.dataset and self.place.table):
            raise InputError(f"{self.place}: the output needs a dataset and a table.")
        with self.workspace.remote(self.place.project) as engine:
            engine.run_in(engine.catalog.location(self.place.project, self.place.dataset), self.place)
            self._existing(engine)

    @property
    def _table(self) -> Table:
        name = TableName(self.place.dataset, str(self.place.table), self.place.project)
        description = "Logical bytes per field and partition."
        return Table(
            name, SIZE_COLUMNS, description, "job_partition", partition_unit=self.run.frequency.upper()
        )

    def _existing(self, engine: Warehouse) -> Table | None:
        """With the columns that it has: a table that bq_column_sizes made has only seven."""
        table = self._table
        if (columns := engine.columns(table.name)) is None:
            return None
        types = {column.name: column.type for column in columns}
        shared = tuple(column for column in SIZE_COLUMNS if types.get(column.name) == column.type)
        if shared[: len(SEVEN)] != SIZE_COLUMNS[: len(SEVEN)]:
            raise _not_sizes(table.name)
        if self.mode == "empty":
            where = "job_partition = @period" if self.run.prefix else "TRUE"
            sql = f"SELECT 1 AS found FROM output WHERE {where} LIMIT 1"
            if engine.rows(Query(sql, {"period": self.run.job_partition}, {"output": table.name})):
                raise _not_empty(table.name)
        return replace(table, columns=shared)

    def write(self, rows: Sequence[Row]) -> None:
        with self.workspace.remote(self.place.project) as engine, engine.writing(str(self.place.dataset)):
            if (table := self._existing(engine)) is None:
                table = self._table
                engine.run(engine.dialect.create(table), table.name.name)
            with engine.staged_rows(SIZE_COLUMNS, rows) as fresh:
                engine.replace(
                    table, self._replaced(table, fresh) if self.mode == "truncate" else None, [fresh]
                )

    def _replaced(self, table: Table, fresh: Query) -> Query:
        """As in a CSV file."""
        limit = "COALESCE(FORMAT_TIMESTAMP('%Y%m%d%H', table_partition), '')"
        if any(column.name == "partition_filter" for column in table.columns):
            limit = "COALESCE(partition_filter, '')"
        tables = f"{TABLE_TEXT} IN (SELECT {TABLE_TEXT} FROM ({fresh.sql}))"
        overlaps = f"(STARTS_WITH(@prefix, {limit}) OR STARTS_WITH({limit}, @prefix))"
        params = {**fresh.params, "period": self.run.job_partition, "prefix": self.run.prefix or ""}
        return Query(f"job_partition = @period AND {tables} AND {overlaps}", params, fresh.tables)
