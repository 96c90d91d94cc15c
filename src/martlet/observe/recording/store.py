"""Adds parts to history, each once, with each distinct definition and column list once."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from contextlib import ExitStack
from typing import Any

from martlet.core.rows import Row
from martlet.observe.recording.parts import Part
from martlet.observe.recording.secrets import Secrets
from martlet.runner.build import Build

LEDGER = "recorded_parts"
# Tables that invocations share, and the hash by which a row is known to be there.
SHARED = {
    "project_versions": "project_key",
    "node_definitions": "definition_key",
    "column_sets": "column_set_key",
}
_MOST_WAITING_ROWS = 200_000


class Store:
    def __init__(self, build: Build, secrets: Secrets) -> None:
        self._build, self._secrets = build, secrets
        self._waiting: defaultdict[str, list[Row]] = defaultdict(list)
        self._keys: dict[str, set[int]] = {}
        self.recorded = set(self._stored(f"SELECT command_invocation_id, part FROM {LEDGER}"))
        self.added: list[Row] = []
        self.rows_added = Counter[str]()

    def _stored(self, sql: str) -> list[tuple[Any, ...]]:
        build = self._build
        return build.warehouse.rows(build.mart.query(sql)).tuples if build.has_history else []

    def add(self, parts: Iterable[Part]) -> None:
        for part in parts:
            if part.key not in self.recorded:
                self._take(part)
            if sum(map(len, self._waiting.values())) > _MOST_WAITING_ROWS:
                self._write()
        self._write()

    def _take(self, part: Part) -> None:
        self.recorded.add(part.key)
        self.added.append(part.header)
        day = {"run_date": part.header["run_started_at"].date()}
        own = day | {"command_invocation_id": part.key[0]}
        for name, rows in {LEDGER: [part.header], **part.tables}.items():
            fresh = self._unseen(name, rows) if name in SHARED else rows
            stamp = day if name in SHARED else own
            self._waiting[name] += [self._secrets.hide(row) | stamp for row in fresh]
            self.rows_added[name] += len(fresh)

    def _unseen(self, name: str, rows: list[Row]) -> list[Row]:
        key = SHARED[name]
        if name not in self._keys:
            self._keys[name] = {k for (k,) in self._stored(f"SELECT DISTINCT {key} FROM {name}")}
        fresh = [row for row in rows if row[key] not in self._keys[name]]
        self._keys[name].update(row[key] for row in fresh)
        return fresh

    def _write(self) -> None:
        warehouse, waiting = self._build.warehouse, self._waiting
        self._waiting = defaultdict(list)
        if self._build.options.dry_run or not waiting:
            return
        with ExitStack() as stack:
            statements = []
            for name, rows in waiting.items():
                if rows:
                    table = self._build.mart.table(name)
                    query = stack.enter_context(warehouse.staged_rows(table.columns, rows))
                    statements += warehouse.dialect.insert(table, query)
            warehouse.run(warehouse.dialect.atomically(statements), "recording")
