"""The dbt plugin that records a run, in projects that have Martlet's dbt_observability hook.

dbt imports every module named dbt_*, and fails if one raises. So nothing here raises, and Martlet is imported
only when there is a run to record.
"""

import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

_HOOK = "dbt_observability.upload_results"
_RECORDED = ("build", "run", "test", "seed", "snapshot", "clone", "retry", "freshness", "generate")
plugins: list[type] = []


def _has_hook(folder: Path) -> bool:
    # The package that Martlet replaces has the same hook, and records for itself.
    if not (folder / "martlet_packages" / "dbt_observability").is_dir():
        return False
    import yaml

    return _HOOK in str(yaml.safe_load((folder / "dbt_project.yml").read_bytes()).get("on-run-end"))


def _listen() -> None:
    from dbt.flags import get_flags

    flags = get_flags()
    folder = Path(flags.PROJECT_DIR or ".").absolute()
    if not _has_hook(folder):
        return
    from dbt_common.context import get_invocation_context
    from dbt_common.events.event_manager_client import add_callback_to_manager
    from dbt_common.invocation import get_invocation_id

    context = get_invocation_context()
    if flags.WHICH in _RECORDED and "_MARTLET_RECORDS" not in context.env:
        invocation_id = get_invocation_id()

        def on_event(event: Any) -> None:
            if event.info.name == "CommandCompleted" and event.info.invocation_id == invocation_id:
                with suppress(Exception, KeyboardInterrupt):
                    _say(_record(folder, invocation_id, event.data.success))

        add_callback_to_manager(on_event)
    context.env["_MARTLET_RECORDS"] = "1"


def _record(folder: Path, invocation_id: str, succeeded: bool) -> str:
    try:
        from dbt.adapters.factory import FACTORY

        from martlet import Project
        from martlet.dbt_packages.observability import hook_defaults

        adapter = next(iter(FACTORY.adapters.values()), None)
        if adapter is None:
            return ""
        manifest = folder / adapter.config.target_path / "manifest.json"
        settings = {"observe": hook_defaults(folder, manifest, os.environ)}
        result = Project(folder, settings=settings).observe.record_in_dbt(adapter, invocation_id)
    except Exception as error:
        return f"The run was not recorded. {error}"
    if not succeeded and str(result.problem).startswith("dbt wrote nothing"):
        return "dbt stopped before it had results, so nothing was recorded."
    return f"The run was not fully recorded. {result.problem}" if result.problem else " ".join(result.summary)


def _say(text: str) -> None:
    from dbt_common.events.functions import fire_event
    from dbt_common.events.types import Note

    # Never a warning, which --warn-error would turn into a failure.
    if text:
        fire_event(Note(msg=f"Martlet: {text}"))


if "dbt.plugins.manager" in sys.modules:
    with suppress(Exception):
        from dbt.plugins.manager import dbtPlugin

        class Recording(dbtPlugin):  # type: ignore[misc]
            def initialize(self) -> None:
                with suppress(Exception):
                    _listen()

        plugins.append(Recording)
