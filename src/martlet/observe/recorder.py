"""One recording: artifacts first, then profiles, then the copy in the target. A later fault loses nothing."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import msgspec

from martlet.core.dbt_inputs import PROJECT_FILE, with_dotenv
from martlet.core.errors import InputError, MartletError, WarehouseError
from martlet.core.files import write_text
from martlet.core.rows import Rows
from martlet.core.sources import SourceFile
from martlet.core.wording import counted
from martlet.observe.profiling.choice import Wanted, choose
from martlet.observe.profiling.profiler import profile_tables
from martlet.observe.recording.artifacts import Artifact, Freshness, Metadata, Profile, now
from martlet.observe.recording.export import export_parts
from martlet.observe.recording.files import PROFILE_FILE, read_artifact
from martlet.observe.recording.folders import Folder
from martlet.observe.recording.parts import Part, part_of
from martlet.observe.recording.secrets import Secrets
from martlet.observe.recording.store import Store
from martlet.observe.settings import ObserveSettings
from martlet.observe.target.archive import Archive
from martlet.observe.target.connection import AdapterProcess, Connection
from martlet.observe.target.environment import as_dbt_sees
from martlet.observe.target.show import DbtShow
from martlet.observe.target.site import Site
from martlet.runner.build import Build, building
from martlet.runner.mart import Mart
from martlet.runner.result import STEP_COLUMNS, BuildOptions, BuildResult
from martlet.warehouse.base import Spend
from martlet.warehouse.workspace import Workspace

_MOST_REMARKS = 10


class Recorder:
    def __init__(
        self,
        workspace: Workspace,
        mart: Mart,
        settings: ObserveSettings,
        given: Collection[str],
        environ: Mapping[str, str],
    ) -> None:
        self._workspace, self._mart, self._settings, self._environ = workspace, mart, settings, environ
        self._given = given
        self._recorded: set[tuple[str, str]] = set()
        self.result = BuildResult(mart.schema, Rows(STEP_COLUMNS, []))

    def _say(self, *sentences: str) -> None:
        self.result.summary += map(self._secrets.hide, sentences)

    def folder(self, site: Site, artifacts: Sequence[Artifact]) -> Folder:
        """The target folder of a run that Martlet saw."""
        return Folder(site.target_dir, artifacts, self._settings, self._given, self._environ, site)

    @cached_property
    def _secrets(self) -> Secrets:
        return Secrets(with_dotenv(with_dotenv(self._environ, Path()), self._workspace.folder))

    def settings_at(self, site: Site) -> ObserveSettings:
        return site.settle(self._settings, self._given)

    @contextmanager
    def _storing(self, options: BuildOptions | None = None) -> Iterator[tuple[Build, Store]]:
        with building(self._workspace, self._mart, options or BuildOptions()) as build:
            store = Store(build, self._secrets)
            yield build, store
            build.finish()
        self._recorded = store.recorded
        result = self.result
        result.steps.tuples.extend(build.result.steps.tuples)
        result.script, result.spend = build.result.script, Spend.total([result.spend, build.result.spend])

    def store_folders(
        self, folders: Sequence[Sequence[SourceFile]], options: BuildOptions, *, just_ran: bool = False
    ) -> Folder | None:
        """Return the folder with the latest run. Only if dbt `just_ran` did it have this environment."""
        latest: Folder | None = None
        remarks: list[str] = []

        def parts(build: Build, store: Store) -> Iterator[Part]:
            nonlocal latest
            for files in folders:
                if not just_ran and not build.files.unread(files):
                    continue
                environ = self._environ if just_ran and len(folders) == 1 else {}
                artifacts = list(map(read_artifact, files))
                folder = Folder(files[0].path.parent, artifacts, self._settings, self._given, environ)
                fresh = list(folder.parts(store.recorded))
                yield from fresh
                remarks.extend(folder.remarks([part.key for part in fresh]))
                latest = max(filter(None, (latest, folder)), key=Folder.ran_at)
                if not just_ran:
                    build.files.remember(files)

        with self._storing(options) as (build, store):
            store.add(parts(build, store))
            if store.added:
                build.note_load(counted(len(store.added), "dbt artifact"), "all dates")
        self._say(*remarks[:_MOST_REMARKS])
        if remarks[_MOST_REMARKS:]:
            self._say(f"And {counted(len(remarks) - _MOST_REMARKS, 'more remark')} like these.")
        self._sum_up(store, options.dry_run)
        return latest

    def store_parts(self, parts: Callable[[set[tuple[str, str]]], Iterable[Part]]) -> None:
        with self._storing() as (_, store):
            store.add(parts(store.recorded))
        self._sum_up(store, False)

    def _sum_up(self, store: Store, dry_run: bool) -> None:
        ids, added = {header["command_invocation_id"] for header in store.added}, store.rows_added
        self.result.counts |= {
            "invocations": len(ids),
            "executions": added["node_results"],
            "new_definitions": added["node_definitions"],
            "freshness_results": added["source_results"],
        }
        if not ids:
            self._say(f"Nothing new: {self._mart.schema} already holds these dbt runs.")
            return
        what = f"dbt invocation {min(ids)}" if len(ids) == 1 else f"{len(ids):,} dbt invocations"
        results = added["node_results"] + added["source_results"]
        fresh = {(header["command_invocation_id"], header["part"]) for header in store.added}
        # As when dbt's hook got there before `observe run`.
        is_held = not results and {(key, "run_results") for key in ids} <= store.recorded - fresh
        self._say(
            f"{'Would record' if dry_run else 'Recorded'} {what} in {self._mart.schema}: "
            f"{'the results were there already' if is_held else counted(results, 'result')}."
        )

    def reach_target(self, folder: Folder, *, profile: bool, connection: Connection | None = None) -> None:
        """Do what needs the dbt target, and connect only if anything does."""
        site = folder.site_of(folder.latest, self._workspace.folder)
        site = as_dbt_sees(replace(site, environ=self._environ))
        settings = self.settings_at(site)
        wanted = self._wanted(folder, settings) if profile else []
        if not (wanted or settings.history_in_target or settings.objects):
            return
        adapter_type = folder.manifest.metadata.adapter_type if folder.manifest else None
        with self._hiding_secrets():
            measured = None
            with closing(connection or self._connect(site, adapter_type)) as target:
                if adapter_type and target.type != adapter_type:
                    raise InputError(
                        f"The run was on {adapter_type}, but its profile here is for {target.type}. "
                        "Set DBT_TARGET or DBT_PROFILES_DIR as they were for the run."
                    )
                try:
                    measured = self._profile(folder, target, wanted, settings) if wanted else None
                finally:
                    if settings.history_in_target or settings.objects:
                        self._sync(site, target, settings, measured)
                        measured = None
            # The target is closed first, since dbt's DuckDB file may be the warehouse too.
            if measured:
                with self._storing() as (_, store):
                    store.add([measured])

    def fetch_history(self, site: Site) -> None:
        settings = self.settings_at(site)
        if settings.history_in_target or settings.objects:
            with self._hiding_secrets(), closing(self._connect(site, None)) as target:
                self._sync(site, target, settings, None, push=False)

    @contextmanager
    def _hiding_secrets(self) -> Iterator[None]:
        try:
            yield
        except MartletError as error:
            raise type(error)(self._secrets.hide(" ".join([*self.result.summary, str(error)]))) from None

    def _connect(self, site: Site, adapter_type: str | None) -> Connection:
        if not (site.project_dir / PROJECT_FILE).is_file():
            raise InputError(
                f"There is no {PROJECT_FILE} to connect through. Run this in the dbt project's folder."
            )
        way = self._settings.connect_through
        try:
            return DbtShow(site, adapter_type) if way == "show" else AdapterProcess(site)
        except WarehouseError as error:
            if way != "auto":
                raise
            shown = DbtShow(site, adapter_type)
            self._say(f"{error} Using `dbt show`, which is slower.")
            return shown

    def _wanted(self, folder: Folder, settings: ObserveSettings) -> list[Wanted]:
        run, manifest = folder.latest, folder.manifest
        if run is None or manifest is None:
            self._say("Nothing was profiled: that takes a run's manifest.json and run_results.json.")
            return []
        if (run.invocation_id, Profile.part) in self._recorded:
            self._say("This run has been profiled before.")
            return []
        wanted = choose(manifest, run.results if isinstance(run, Freshness) else run.executed, settings)
        if not wanted:
            self._say("Nothing was profiled: the run built no table that the settings choose.")
        return wanted

    def _profile(
        self, folder: Folder, target: Connection, wanted: Sequence[Wanted], settings: ObserveSettings
    ) -> Part:
        assert folder.latest is not None and folder.manifest is not None
        with self._workspace.progress.task(f"Profiling {counted(len(wanted), 'table')}", 1):
            tables, sentences = profile_tables(target, wanted, folder.manifest.everything, settings)
        self._say(*sentences)
        self.result.counts["profiled_tables"] = sum(bool(table.columns) for table in tables.values())
        profile = Profile(Metadata(now(), folder.latest.invocation_id), tables)
        # With this file, a copy of the target folder has all that was recorded.
        with suppress(InputError):
            hidden = {"metadata": profile.metadata, "tables": self._secrets.hide(msgspec.to_builtins(tables))}
            write_text(folder.path / PROFILE_FILE, msgspec.json.encode(hidden).decode())
        return part_of(profile, folder.artifacts)

    def _sync(
        self,
        site: Site,
        target: Connection,
        settings: ObserveSettings,
        measured: Part | None,
        push: bool = True,
    ) -> None:
        facts = site.target_facts()
        if measured:
            with self._storing() as (_, store):
                store.add([measured])
        schema = settings.target_schema or f"{target.schema or facts['target_schema']}_observability"
        own = Archive(target, schema, settings.target_database) if settings.history_in_target else None
        others = [Archive(target, name, db) for db, names in settings.objects.items() for name in names]
        unread = [archive for archive in (own, *others) if archive and archive.error]
        if unread and (error := target.probe()):
            raise WarehouseError(
                f"The dbt target, which has the history, cannot be reached: {error} Try `dbt debug`."
            )
        # The first upload makes our own.
        self._say(
            *(
                f"No history could be read from {a.schema}: {a.error}"
                for a in unread
                if a is not own or not push
            )
        )
        with self._storing() as (build, store):
            for archive in filter(None, (own, *others)):
                store.add(archive.pull(store.recorded, self._mart))
            # As they are stored: a secret such as a user's name may be part of either.
            project, name = (self._secrets.hide(facts[key] or "") for key in ("project_name", "target_name"))
            unsent = (
                export_parts(build.warehouse, self._mart, project, name, own.uploads) if own and push else []
            )
        if fetched := len({header["command_invocation_id"] for header in store.added}):
            self._say(f"Invocations fetched from the dbt target: {fetched:,}.")
        if own and unsent:
            own.push(unsent, settings.upload_limit)
            self._say(f"The history in {schema} is up to date.")
