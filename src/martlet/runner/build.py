"""One build of one mart: take in new history, then rebuild what it reaches."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from datetime import date
from typing import Any, cast

from martlet.core.dates import ALL_TIME, Window, windows_of
from martlet.core.errors import InputError, WarehouseError
from martlet.core.rows import Row, Rows
from martlet.core.sources import SourceFile
from martlet.runner.mart import Mart
from martlet.runner.model import Model
from martlet.runner.plan import Step, plan, slices
from martlet.runner.read_files import ReadFiles
from martlet.runner.result import STEP_COLUMNS, BuildOptions, BuildResult
from martlet.runner.state import STATE_TABLE, State
from martlet.warehouse.base import Spend, Warehouse, select_all
from martlet.warehouse.query import Query, Table
from martlet.warehouse.script import Script
from martlet.warehouse.workspace import Workspace

_MOST_RANGES = 50
# The memory that a warehouse's `most_window_rows` allows for each row.
_ROW_BYTES = 700


@contextmanager
def building(workspace: Workspace, mart: Mart, options: BuildOptions) -> Iterator[Build]:
    """Load history inside the block, then call `build.finish()` inside it too."""
    if options.print_sql and options.dry_run:
        raise InputError("Give --print-sql or --dry-run, not both.")
    with (
        workspace.open(write=not options.dry_run, script=options.print_sql) as warehouse,
        nullcontext() if options.dry_run else warehouse.writing(mart.schema),
    ):
        build = Build(warehouse, mart, options, workspace)
        yield build
        build.result.spend = warehouse.spend()


def on_days(column: str, days: Iterable[date]) -> Query:
    """A condition that covers the days, and some between them if they are scattered."""
    return in_windows(column, windows_of(days, _MOST_RANGES))


def in_windows(column: str, windows: Sequence[Window]) -> Query:
    """A condition with constant bounds, so that partitions prune."""
    params: dict[str, object] = {}
    for n, window in enumerate(windows):
        params |= {f"from_{n}": window.start, f"to_{n}": window.end}
    ranges = " OR ".join(f"`{column}` BETWEEN @from_{n} AND @to_{n}" for n in range(len(windows)))
    return Query(f"({ranges})", params)


class Build:
    """Dates are marked pending before history is written, and cleared last: a rerun finishes any build."""

    def __init__(self, warehouse: Warehouse, mart: Mart, options: BuildOptions, workspace: Workspace) -> None:
        self.warehouse, self.mart, self.options, self.workspace = warehouse, mart, options, workspace
        self.result = BuildResult(mart.schema, Rows(STEP_COLUMNS, []))
        self._existing = warehouse.tables(mart.schema)
        for name in (STATE_TABLE, *mart.inputs):
            if name.lower() in self._existing and self._existing[name.lower()].store_format is None:
                raise WarehouseError(
                    f"{mart.schema}.{name} exists, but Martlet did not create it and will not replace it. "
                    "Move it, or set another schema in martlet.yml."
                )
        self._state = State(warehouse, mart.schema, STATE_TABLE in self._existing)
        self.files = ReadFiles(self._state, afresh=options.full_refresh)
        self._history = [name for name in mart.inputs if mart.models[name].kind == "history"]
        self.has_history = any(name in self._existing for name in self._history)
        self._loads: list[dict[str, Any]] = []
        self._held_bytes: dict[tuple[str, Window], dict[date, float]] = {}
        if missing := [name for name in self._history if name not in self._existing]:
            # With history gone, what was remembered about its sources would keep them from being read again.
            self._state.clear()
            if not options.dry_run:
                # Once the tables are there again, nothing would tell the next build that they had been gone.
                self._save_state()
        tables = [mart.table(name) for name in missing]
        for table in tables if STATE_TABLE in self._existing else [self._state.table, *tables]:
            if not options.dry_run:
                warehouse.run(warehouse.dialect.create(table), table.name.name)

    @property
    def is_script(self) -> bool:
        return isinstance(self.warehouse, Script)

    def can_undo_writes_of(self, engine: Warehouse) -> bool:
        """DuckDB's build is one transaction, so it may write rows before they have been checked."""
        return engine is self.warehouse and engine.dialect.name == "duckdb" and not self.options.dry_run

    def recall(self, source: str) -> str | None:
        """What `remember` was told about a source. A full refresh recalls nothing."""
        return None if self.options.full_refresh else self._state.get(f"source/{source}")

    def remember(self, source: str, fingerprint: str) -> None:
        """Call after the source's rows are in history."""
        self._state[f"source/{source}"] = fingerprint

    def add(self, history: str, query: Query, engine: Warehouse) -> None:
        """Add those rows that the history table does not hold yet. `engine` runs the query more than once."""
        table = self.mart.table(history)
        if self.is_script:
            self.warehouse.replace(table, None, [query])
            return
        days = self._rows_by_day(history, query, engine)
        if not days or (self.options.dry_run and engine is not self.warehouse):
            self.touch(history, days)
            return
        with self._brought(table, query, engine) as fresh:
            where = on_days(str(table.partition_by), days)
            if self._holds_any(history, where):
                fresh = self.warehouse.absent(table, fresh, where)
                days = self._rows_by_day(history, fresh, self.warehouse)
            if days:
                self.replace(history, None, fresh, self.warehouse, days)

    def replace(
        self, history: str, where: Query | None, query: Query, engine: Warehouse, days: Collection[date]
    ) -> None:
        """Swap the history rows that meet `where` for what `engine` gives. `days` has the dates of both."""
        self.touch(history, days)
        if self.options.dry_run:
            return
        table, most_days = self.mart.table(history), self.warehouse.most_window_days
        self._save_state()
        with self._brought(table, query, engine) as fresh:
            cut = slices(ALL_TIME, self.mart.models[history], dict.fromkeys(days, 1), None, most_days)
            for window in cut:
                part = fresh if len(cut) == 1 else _restricted(fresh, str(table.partition_by), window)
                self.warehouse.replace(table, where if window is cut[0] else None, [part])

    @contextmanager
    def _brought(self, table: Table, query: Query, engine: Warehouse) -> Iterator[Query]:
        """The query's rows where the warehouse can read them."""
        if engine is self.warehouse:
            yield query
            return
        data = engine.native_arrow(engine.dialect.projection(table, query))
        with self.warehouse.staged_arrow(table.columns, data) as name:
            yield select_all(name)

    def touch(self, history: str, days: Collection[date]) -> None:
        """Have everything that depends on these dates of a history table rebuilt."""
        if outside := [day for day in days if not ALL_TIME.start <= day <= ALL_TIME.end]:
            raise InputError(f"A row is dated {outside[0]}, which is outside 1960 to 2159. Mend its time.")
        if pending := {*self._pending(history), *days}:
            self._state[f"pending/{history}"] = _encode(windows_of(pending))

    def note_load(self, source: str, dates: str, estimate: Spend | None = None) -> None:
        """List the reading of a source among the build's steps."""
        self._loads.append(_step_row(source, "read", dates, estimate))

    def note_read(self, files: Sequence[SourceFile]) -> None:
        """Remember files whose rows are in history, and list them as one step."""
        self.files.remember(files)
        self.note_load(str(files[0]) if len(files) == 1 else f"{len(files):,} files", "all dates")

    def rows_by_day(self, history: str) -> dict[date, int]:
        if self.is_script or (self.options.dry_run and history not in self._existing):
            return {}
        return self._rows_by_day(history, self.mart.query(f"SELECT * FROM {history}"), self.warehouse)

    def finish(self, params: Mapping[str, object] | None = None) -> BuildResult:
        """Rebuild what changed. `params` are those that could only be worked out from the loaded history."""
        mart = self.mart = Mart(self.mart.schema, self.mart.models, {**self.mart.params, **(params or {})})
        derived = {name: self._fingerprint(name) for name in mart.inputs if name not in self._history}
        stale = {
            name
            for name, fingerprint in derived.items()
            if self.options.full_refresh
            or name.lower() not in self._existing
            or self._state.get(f"model/{name}") != fingerprint
        }
        sizes: dict[date, int] = {}
        if stale or any(map(self._pending, self._history)):
            for history in self._history:
                days = self.rows_by_day(history)
                self._touch_gaps(history, days)
                sizes = {day: sizes.get(day, 0) + days.get(day, 0) for day in sizes | days}
        steps = plan(mart, {history: self._pending(history) for history in self._history}, stale)
        listed = [*self._loads, *map(self._describe, steps)]
        if not self.options.dry_run:
            for step in steps:
                if step.windows is None:
                    # Still listed, so that its table is dropped if it fails and is then switched off.
                    self._state[f"model/{step.model.name}"] = ""
            self._drop_retired(derived)
            self._save_state()
            self._run(steps, sizes)
            for history in self._history:
                self._state.pop(f"pending/{history}", None)
            self._state.update({f"model/{name}": fingerprint for name, fingerprint in derived.items()})
            self._save_state()
        self.result.steps = Rows.of(STEP_COLUMNS, listed)
        self.result.script = self.warehouse.text if isinstance(self.warehouse, Script) else None
        return self.result

    def totals(self, sql: str) -> Row:
        """The one row of a query in SQL that every dialect shares, which names models as `{name}`.

        It needs no lowering, whose imports would be a third of a build with nothing new.
        """
        dialect, mart = self.warehouse.dialect, self.mart
        tables = {name: dialect.table(mart.table(name).name) for name in mart.inputs}
        return self.warehouse.native_rows(sql.format_map(tables))[0]

    def _fingerprint(self, name: str) -> str:
        """A mended translation may change what a user's own model gives, though its text is the same."""
        stamp = self.warehouse.dialect.translation_stamp() if self.mart.models[name].by_user else ""
        return self.mart.fingerprint(name) + stamp

    def _save_state(self) -> None:
        if not self.is_script:
            self._state.save()

    def _pending(self, history: str) -> set[date]:
        return _decode(self._state.get(f"pending/{history}", ""))

    def _rows_by_day(self, history: str, query: Query, engine: Warehouse) -> dict[date, int]:
        day = f"`{self.mart.models[history].partition_by}`"
        counting = f"SELECT {day}, COUNT(*) AS row_count FROM (\n{query.sql}\n) GROUP BY {day}"
        return dict(engine.rows(Query(counting, query.params, query.tables)).tuples)

    def _holds_any(self, history: str, where: Query) -> bool:
        if self.options.dry_run and history not in self._existing:
            return False
        probe = self.mart.query(f"SELECT 1 AS found FROM {history} WHERE {where.sql} LIMIT 1", where.params)
        return bool(self.warehouse.rows(probe))

    def _touch_gaps(self, history: str, days: Collection[date]) -> None:
        """Empty days count as changed when history grows past them, so that models can zero-fill them.

        A mart with a `first_date` sees no history before it, so its span can grow inside the whole one.
        """
        first = cast(date, self.mart.params.get("first_date", ALL_TIME.start))
        days = [day for day in days if day >= first]
        span = [Window(min(days), max(days))] if days else []
        self.touch(history, _decode(_encode(span)) ^ _decode(self._state.get(f"span/{history}", "")))
        self._state[f"span/{history}"] = _encode(span)

    def _drop_retired(self, derived: Collection[str]) -> None:
        """A model that was switched off or deleted would otherwise stay behind with stale numbers."""
        for key in [key for key in self._state if key.startswith("model/")]:
            name = key.removeprefix("model/")
            if name not in derived:
                if (info := self._existing.get(name.lower())) and info.store_format is not None:
                    table = self._state.table.name._replace(name=name)
                    self.warehouse.run(self.warehouse.dialect.drop(table, info.kind), name)
                del self._state[key]

    def _query(self, step: Step, window: Window) -> Query:
        return self.mart.model_query(step.model.name, window)

    def _describe(self, step: Step) -> dict[str, Any]:
        windows = step.windows or [ALL_TIME]
        estimate = None
        if self.options.dry_run and step.model.kind != "view":
            estimate = Spend.total(self.warehouse.estimate(self._query(step, window)) for window in windows)
        action = "define" if step.model.kind == "view" else "replace" if step.windows else "rebuild"
        return _step_row(step.model.name, action, ", ".join(map(str, windows)), estimate)

    def _run(self, steps: list[Step], sizes: Mapping[date, int]) -> None:
        with self.workspace.progress.task(f"Building {self.mart.schema}", len(steps)) as advance:
            if self.warehouse.parallelism == 1:
                for step in steps:
                    self._run_step(step, sizes)
                    advance(1)
                return
            started: dict[str, list[Future[None]]] = {}

            def run_after(step: Step, inputs: list[Future[None]]) -> None:
                for future in inputs:
                    future.result()
                self._run_step(step, sizes)
                advance(1)

            # Steps start in order, so whatever one waits for is already running.
            pool = ThreadPoolExecutor(self.warehouse.parallelism)
            try:
                by_name = {step.model.name: step for step in steps}
                for name, inputs in self.mart.inputs.items():
                    waits = list({future for source in inputs for future in started[source]})
                    started[name] = (
                        [pool.submit(run_after, by_name[name], waits)] if name in by_name else waits
                    )
                for name in by_name:
                    started[name][0].result()
            except KeyboardInterrupt:
                self.warehouse.cancel()
                raise
            finally:
                pool.shutdown(cancel_futures=True)

    def _run_step(self, step: Step, sizes: Mapping[date, int]) -> None:
        warehouse, model = self.warehouse, step.model
        dialect, table = warehouse.dialect, self.mart.table(model.name)
        old = self._existing.get(model.name.lower())
        if old and (old.kind == "view") != (model.kind == "view"):
            warehouse.run(dialect.drop(table.name, old.kind), model.name)
        if model.kind == "view":
            warehouse.define_view(table, self._query(step, ALL_TIME))
        elif model.kind == "table":
            warehouse.run(dialect.rebuild(table, self._query(step, ALL_TIME)), model.name)
        if model.kind != "window":
            return
        limits = warehouse.most_window_rows, warehouse.most_window_days
        windows = [
            part
            for window in step.windows or [ALL_TIME]
            for part in slices(window, model, self._weighed(model, window, sizes), *limits)
        ]
        if step.windows is None:
            warehouse.run(dialect.rebuild(table, self._query(step, windows.pop(0))), model.name)
        for window in windows:
            warehouse.replace(
                table, in_windows(str(model.partition_by), [window]), [self._query(step, window)]
            )

    def _weighed(self, model: Model, window: Window, sizes: Mapping[date, int]) -> Mapping[date, int]:
        """Rows by day, where long values count as the usual rows that would take their room."""
        if not (model.weighed_by and self.warehouse.most_window_rows):
            return sizes
        if (key := (model.weighed_by, window)) not in self._held_bytes:
            query = self.mart.model_query(model.weighed_by, window)
            self._held_bytes[key] = dict(self.warehouse.rows(query).tuples)
        held = self._held_bytes[key]
        return {day: max(rows, int(held.get(day, 0) // _ROW_BYTES)) for day, rows in sizes.items()}


def _restricted(query: Query, column: str, window: Window) -> Query:
    sql = f"SELECT * FROM (\n{query.sql}\n) WHERE `{column}` BETWEEN @first_day AND @last_day"
    return Query(sql, {**query.params, "first_day": window.start, "last_day": window.end}, query.tables)


def _step_row(model: str, action: str, dates: str, estimate: Spend | None) -> dict[str, Any]:
    return dict(zip(STEP_COLUMNS, (model, action, dates, *(estimate or (None, None))), strict=True))


def _encode(windows: Sequence[Window]) -> str:
    return " ".join(f"{window.start}/{window.end}" for window in windows)


def _decode(text: str) -> set[date]:
    return {day for part in text.split() for day in Window(*map(date.fromisoformat, part.split("/"))).days()}
