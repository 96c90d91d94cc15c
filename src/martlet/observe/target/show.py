"""SQL through `dbt show`, for a dbt with no adapter to import. A call takes seconds, so each does much."""

import json
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from martlet.core.errors import WarehouseError, scratch_failed
from martlet.observe.target.connection import Answer, Connection, Select, located
from martlet.observe.target.site import Site
from martlet.observe.target.unions import read_in_unions


class DbtShow(Connection):
    def __init__(self, site: Site, adapter_type: str | None) -> None:
        self._site, self._program = site, located(site)
        self.type = adapter_type or site.target_facts()["target_type"] or "unknown"
        self.database = site.database
        self._called = False
        # `dbt show` would overwrite the run's own artifacts.
        try:
            self._scratch = tempfile.TemporaryDirectory(prefix="martlet-")
        except OSError as error:
            raise scratch_failed(error) from None
        with suppress(OSError):
            shutil.copy(site.target_dir / "partial_parse.msgpack", self._scratch.name)

    def close(self) -> None:
        self._scratch.cleanup()

    def write(self, statements: Sequence[str]) -> None:
        raise WarehouseError(
            "`dbt show` only reads. History in the target needs a dbt with a Python adapter."
        )

    def read(self, selects: Sequence[Select]) -> list[Answer]:
        return read_in_unions(selects, self._show)

    def _show(self, sql: str) -> Answer:
        site = self._site
        options = {
            # Every Jinja tag opens with a brace.
            "inline": sql.replace("{", "{{ '{' }}"),
            "output": "json",
            "limit": -1,
            "log-format": "json",
            "log-level": "info",
            "target-path": self._scratch.name,
            "log-path": Path(self._scratch.name, "logs"),
            "project-dir": site.project_dir,
            "profiles-dir": site.profiles_dir,
            "profile": site.option("profile"),
            "target": site.option("target"),
            "vars": json.dumps(site.cli_vars, default=str) if site.cli_vars else None,
        }
        command = [*self._program, "show", *(f"--{name}={v}" for name, v in options.items() if v)]
        try:
            done = subprocess.run(
                command, cwd=site.working_dir, env=site.environ, stdin=subprocess.DEVNULL, capture_output=True
            )
        except OSError as error:
            raise WarehouseError(f"`dbt show` cannot be started ({error.strerror}).") from None
        answer = _parsed(done.stdout, done.stderr)
        # Without this, a dbt that cannot connect would be called twice for every statement.
        is_first, self._called = not self._called, True
        if answer.error and is_first and self.probe():
            raise WarehouseError(f"`dbt show` failed: {answer.error}")
        return answer


def _parsed(out: bytes, err: bytes) -> Answer:
    problems = []
    for line in out.splitlines():
        event: Any = None
        with suppress(ValueError):
            event = json.loads(line)
        if isinstance(event, dict):
            if preview := (event.get("data") or {}).get("preview"):
                event = json.loads(preview)
            elif (event.get("info") or {}).get("level") == "error":
                problems.append(event["info"].get("msg", ""))
        if isinstance(event, list):
            return Answer([list(row.values()) for row in event])
    said = " ".join(problems) or (err or out).decode(errors="replace")[-500:]
    return Answer(error=" ".join(said.split()) or "It printed no rows.")
