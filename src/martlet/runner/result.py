"""What a build is asked to do, and what it reports."""

from dataclasses import dataclass, field
from typing import Protocol

from martlet.core.rows import Rows
from martlet.runner.mart import Mart
from martlet.warehouse.base import Spend

STEP_COLUMNS = ("model", "action", "dates", "estimated_bytes", "estimated_usd")


@dataclass(frozen=True)
class BuildOptions:
    full_refresh: bool = False
    dry_run: bool = False
    print_sql: bool = False


@dataclass
class BuildResult:
    """`summary` is sentences for people; `counts` has the same figures for programs."""

    schema: str
    steps: Rows
    script: str | None = None
    spend: Spend | None = None
    counts: dict[str, int] = field(default_factory=dict)
    summary: list[str] = field(default_factory=list)
    # In a dry run, the steps that no build leaves done: their data is measured as it is at the time.
    measured: list[str] = field(default_factory=list)

    def sentences(self, dry_run: bool) -> list[str]:
        """The summary, and last what the build itself cost."""
        if dry_run:
            known = [step for step in self.steps if step["estimated_bytes"] is not None]
            if total := Spend.total(Spend(step["estimated_bytes"], step["estimated_usd"]) for step in known):
                return [
                    *self.summary,
                    f"Nothing was written. The steps that can be estimated would bill {total}.",
                ]
            return [*self.summary, "Nothing was written."]
        return [*self.summary, f"This build billed {self.spend} in BigQuery."] if self.spend else self.summary


class Capability(Protocol):
    """What `martlet build` and `martlet doctor` need of cost, GA4, observability and sizes."""

    @property
    def mart(self) -> Mart: ...

    @property
    def configured_sources(self) -> list[str]: ...

    def build(
        self, *, full_refresh: bool = ..., dry_run: bool = ..., print_sql: bool = ...
    ) -> BuildResult: ...
