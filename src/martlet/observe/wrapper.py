"""Runs dbt and records it. Whatever goes wrong in recording, dbt's exit code stands."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from uuid import uuid4

from martlet.core.errors import InputError, MartletError
from martlet.core.sources import SourceFile
from martlet.observe.mart import RUNNING
from martlet.observe.recorder import Recorder
from martlet.observe.recording.artifacts import Artifact, now
from martlet.observe.recording.files import read_artifact
from martlet.observe.recording.folders import Folder
from martlet.observe.recording.parts import Part
from martlet.observe.recording.secrets import Secrets
from martlet.observe.target.environment import as_dbt_sees
from martlet.observe.target.process import Ending, run_dbt
from martlet.observe.target.site import Site

_FILES = ("manifest.json", "run_results.json", "sources.json", "catalog.json")


@dataclass
class RunResult:
    """`problem` says why recording or profiling failed, if it did."""

    exit_code: int
    invocation_id: str | None = None
    summary: list[str] = field(default_factory=list)
    problem: str | None = None


def dbt_files(site: Site) -> list[SourceFile]:
    return [SourceFile(path) for name in _FILES if (path := site.target_dir / name).is_file()]


def guarded(result: RunResult, environ: Mapping[str, str], work: Callable[[], None]) -> RunResult:
    try:
        work()
    except (Exception, KeyboardInterrupt) as error:
        said = str(error) if isinstance(error, MartletError) else f"{type(error).__name__}: {error}"
        result.problem, result.summary = Secrets(environ).hide(said), []
    return result


def wrap(command: Sequence[str], recorder: Recorder, environ: Mapping[str, str], profile: bool) -> RunResult:
    site = Site.of_command(command, environ)
    # dbt runs whatever is wrong with the file, and recording then names the fault.
    with suppress(InputError):
        site = as_dbt_sees(site)
    # A run that fails early leaves the files of the run before it.
    before = {(file.key, file.fingerprint) for file in dbt_files(site)}
    started = now()
    ending = run_dbt(command, environ)
    result = RunResult(ending.exit_code, summary=recorder.result.summary)

    def record() -> None:
        artifacts = []
        for file in dbt_files(site):
            try:
                artifacts += [] if (file.key, file.fingerprint) in before else [read_artifact(file)]
            except InputError as error:
                result.summary.append(str(error))
        runs_nodes = site.options["which"] in RUNNING
        if not artifacts and (not runs_nodes or {"--help", "-h"} & set(command)):
            return
        folder = recorder.folder(site, artifacts)
        own = _command_part(folder, artifacts, started, ending)
        result.invocation_id = own.key[0]
        recorder.store_parts(lambda recorded: [own, *folder.parts(recorded)])
        if runs_nodes and not folder.latest:
            result.summary.append(
                f"dbt left no results in {site.target_dir}, so its exit code stands for them."
            )
        recorder.reach_target(folder, profile=profile and bool(folder.latest) and not ending.interrupted)

    return guarded(result, site.environ, record)


def _command_part(folder: Folder, artifacts: Sequence[Artifact], started: datetime, ending: Ending) -> Part:
    named = folder.latest or next(iter(artifacts), None)
    header = {
        "command_invocation_id": named.invocation_id if named else str(uuid4()),
        "part": "command",
        "run_started_at": started,
        "exit_code": ending.exit_code,
    }
    if folder.site and not folder.latest:
        header |= folder.surroundings(None) | {"dbt_command": folder.site.options["which"]}
    return Part(header)
