"""What went wrong in a run."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from itertools import pairwise

from martlet.core.errors import InputError, did_you_mean
from martlet.core.graphs import reached
from martlet.core.rows import Row, Rows
from martlet.core.wording import counted
from martlet.observe.checks.anomalies import Judged, judged
from martlet.observe.mart import BUILDING, RUNNING
from martlet.observe.settings import ObserveSettings
from martlet.runner.mart import Mart
from martlet.warehouse.base import Warehouse

FINDING_COLUMNS = (
    *("kind", "node_id", "column_name", "metric", "value", "expected"),
    *("detail", "downstream", "command_invocation_id"),
)
INVOCATIONS = "SELECT * FROM invocations ORDER BY run_started_at, command_invocation_id"
# A skip clears no failure. An ephemeral model has no result: its error is told by the nodes that it skips.
FAILURES = """
SELECT command_invocation_id, node_id, status, message, failures
FROM all_executions
WHERE command_invocation_id IN UNNEST(@invocations)
  AND (status != 'skipped' OR STARTS_WITH(message, 'Compilation Error'))
QUALIFY ROW_NUMBER() OVER (PARTITION BY node_id ORDER BY run_started_at DESC, command_invocation_id) = 1
  AND status IN ('error', 'fail', 'runtime error', 'partial success', 'skipped')
ORDER BY node_id"""
# `dbt retry` runs the nodes that have these statuses, and the hooks.
NODE_SETS = """
SELECT
  command_invocation_id,
  TO_HEX(MD5(STRING_AGG(node_id, ' ' ORDER BY node_id))) AS ran,
  TO_HEX(MD5(STRING_AGG(
    IF(status IN ('error', 'fail', 'runtime error', 'partial success', 'skipped'), node_id, NULL), ' '
    ORDER BY node_id
  ))) AS unfinished
FROM node_results
WHERE command_invocation_id IN UNNEST(@invocations) AND resource_type != 'operation'
GROUP BY command_invocation_id"""
STALE = """
SELECT command_invocation_id, node_id, status, message, age_seconds
FROM freshness_results
WHERE command_invocation_id IN UNNEST(@invocations)
QUALIFY ROW_NUMBER() OVER (PARTITION BY node_id ORDER BY run_started_at DESC, command_invocation_id) = 1
  AND status IN ('warn', 'error', 'runtime error')
ORDER BY node_id"""
CHANGES = """
SELECT command_invocation_id, node_id, resource_type, column_name, change_type, change_type_desc
FROM schema_changes
WHERE command_invocation_id IN UNNEST(@invocations) AND NOT ENDS_WITH(change_type, 'first_observed')
ORDER BY node_id, column_name, detected_at"""
LINEAGE = """
SELECT node.node_id, node.resource_type, node.depends_on_nodes, node.attached_node
FROM project_nodes AS member
JOIN node_definitions AS node ON node.definition_key = member.definition_key
WHERE member.project_key = @project_key"""
_NOUNS = {"row_count": "row", "distinct_count": "distinct value"}


@dataclass(frozen=True)
class CheckResult:
    """`no_baseline` lists what has too little history to be judged. It is no finding."""

    invocation_id: str
    findings: Rows
    no_baseline: Rows
    summary: list[str]


def _alike(invocations: Sequence[Row], run: Row) -> list[Row]:
    names = ("project_name", "target_name")
    return [row for row in invocations if all(row[n] == run[n] or None in (row[n], run[n]) for n in names)]


@dataclass(frozen=True)
class _Scope:
    """A build, and the invocations of its project and target around it."""

    run: Row
    earlier: Sequence[Row]
    later: Sequence[Row]
    retried: Sequence[Row] = ()

    @classmethod
    def of(cls, invocations: Sequence[Row], wanted: str | None) -> _Scope:
        ids = [row["command_invocation_id"] for row in invocations]
        if wanted is not None and wanted not in ids:
            hint = did_you_mean(wanted, ids) or " The invocations view lists them."
            raise InputError(f'No invocation "{wanted}" is recorded.{hint}')
        ran = [row for row in invocations if row["dbt_command"] in RUNNING]
        named = [row for row in invocations if row["dbt_command"]]
        last = (ran or named or invocations)[-1] if wanted is None else invocations[ids.index(wanted)]
        alike = _alike(invocations, last)
        if wanted is None:
            last = next((row for row in reversed(alike) if row["dbt_command"] in BUILDING), last)
            # A freshness check may not name its target, and is then like the runs of every target.
            alike = _alike(alike, last)
        at = alike.index(last)
        builds = [n for n, row in enumerate(alike) if row["dbt_command"] in BUILDING]
        return cls(alike[at], alike[:at], alike[at + 1 : next((n for n in builds if n > at), None)])

    @property
    def current(self) -> list[Row]:
        """Tests, freshness checks and catalogs that follow a build belong to it, as does what it retries."""
        return [*self.retried, self.run, *self.later]

    def since(self, moment: datetime) -> list[Row]:
        return [row for row in self.earlier if row["run_started_at"] > moment] + self.current

    @property
    def since_a_day_before(self) -> list[Row]:
        return self.since(self.run["run_started_at"] - timedelta(1))

    @property
    def since_previous_build(self) -> list[Row]:
        builds = [row["run_started_at"] for row in self.earlier if row["dbt_command"] in BUILDING]
        return self.since(max(builds, default=self.run["run_started_at"]))


class _Check:
    def __init__(self, warehouse: Warehouse, mart: Mart, wanted: str | None) -> None:
        self._warehouse, self._mart = warehouse, mart
        invocations = list(warehouse.rows(mart.query(INVOCATIONS)))
        if not invocations:
            raise InputError("No dbt run is recorded yet. Run `martlet observe record` first.")
        self.scope = self._with_retried(_Scope.of(invocations, wanted))

    def _with_retried(self, scope: _Scope) -> _Scope:
        """A retry that ran nodes is recorded as the command that it repeats, so it is told by those."""
        builds = [row for row in scope.since_a_day_before if row["dbt_command"] in BUILDING]
        if not builds[1:] or builds[-1] is not scope.run:
            return scope
        sets = {key: (ran, unfinished) for key, ran, unfinished in self.read(NODE_SETS, builds).tuples}
        for retry, build in pairwise(reversed(builds)):
            ran, _ = sets.get(retry["command_invocation_id"], (None, None))
            _, unfinished = sets.get(build["command_invocation_id"], (None, None))
            repeats = ran == unfinished and (ran or retry["dbt_command"] == "retry")
            if not repeats or retry["elapsed_seconds"] is None:
                break
            at = scope.earlier.index(build)
            scope = replace(scope, earlier=scope.earlier[:at], retried=[*scope.earlier[at:], *scope.retried])
        return scope

    def read(self, sql: str, invocations: Sequence[Row], every_point: bool = False) -> Rows:
        ids = [row["command_invocation_id"] for row in invocations]
        return self._warehouse.rows(self._mart.query(sql, {"invocations": ids, "every_point": every_point}))

    def failures(self) -> Iterator[Row]:
        for row in self.read(FAILURES, self.scope.current):
            said = " ".join((row["message"] or row["status"]).split())
            yield row | {"kind": "failure", "metric": row["status"], "value": row["failures"], "detail": said}
        scope = self.scope
        # A retry does not run what an interrupted build never reached.
        retried = [row for row in scope.retried if row["dbt_command"] in BUILDING]
        freshness = [row for row in scope.since_a_day_before if row["dbt_command"] == "freshness"]
        latest = {row["dbt_command"]: row for row in (*freshness, scope.run, *scope.later)}
        for run in (*retried, *latest.values()):
            if (code := run["exit_code"]) and (why := self._unlisted_failure(run, code)):
                finding = {"kind": "failure", "metric": "exit_code", "value": code, "detail": why}
                yield run | finding | {"node_id": None}

    def _unlisted_failure(self, run: Row, code: int) -> str | None:
        """Code 1 stands for failed nodes, which are listed. A crash or a signal leaves none."""
        if code != 1 or run["elapsed_seconds"] is None:
            ending = f"was ended by signal {code - 128}" if code > 128 else f"exited with code {code}"
            return f"dbt {run['dbt_command'] or 'itself'} {ending}."
        # dbt leaves a source that it could not query out of sources.json.
        if run["dbt_command"] == "freshness" and all(r["status"] == "warn" for r in self.read(STALE, [run])):
            return "dbt source freshness left a failed source without a result. See dbt's log."
        return None

    def changes(self) -> Iterator[Row]:
        current = {row["command_invocation_id"] for row in self.scope.current}
        # A command that builds nothing may be the first to see a new node,
        # and a freshness check or test before the build the first to see a source's columns.
        seeing = self.scope.since_previous_build
        ran = {row["command_invocation_id"] for row in seeing if row["dbt_command"] in RUNNING}
        rows = self.read(CHANGES, seeing)
        for row in {(r["node_id"], r["column_name"], r["change_type"]): r for r in rows}.values():
            counted_in = current | ran if row["resource_type"] == "source" else current
            if row["column_name"] is None or row["command_invocation_id"] in counted_in:
                yield row | {
                    "kind": "schema_change",
                    "metric": row["change_type"],
                    "detail": row["change_type_desc"],
                }

    def stale(self) -> Iterator[Row]:
        for row in self.read(STALE, self.scope.since_a_day_before):
            age = row["age_seconds"]
            said = (
                (row["message"] or "no load time")
                if age is None
                else f"last loaded {age / 3600:,.1f} hours earlier"
            )
            yield (
                row
                | {"kind": "stale_source", "metric": "age_seconds", "value": age}
                | {"detail": f"{row['status']}: {' '.join(said.split())}"}
            )

    def add_downstream(self, findings: Sequence[Row]) -> None:
        """Downstream of a test is what reads the tested node."""
        scope = self.scope
        keys = [row["project_key"] for row in (*scope.current, *scope.earlier[::-1]) if row["project_key"]]
        query = self._mart.query(LINEAGE, {"project_key": keys[0] if keys else 0})
        children, starts = defaultdict(set), {}
        for node_id, kind, parents, attached in self._warehouse.rows(query).tuples if findings else ():
            if kind in ("test", "unit_test"):
                starts[node_id] = [attached] if attached else parents
            for parent in parents if node_id not in starts else ():
                children[parent].add(node_id)
        for finding in findings:
            subjects = starts.get(finding["node_id"], [finding["node_id"]])
            readers = (child for subject in subjects for child in children[subject])
            finding["downstream"] = sorted(reached(readers, children))


def _figure(metric: str, value: float) -> str:
    if metric == "mean":
        return f"a mean of {value:,.6g}"
    if metric in _NOUNS:
        return counted(round(value), _NOUNS[metric])
    return f"{value:.1%} NULL" if metric == "null_rate" else f"{value:,.0f} s"


def _anomaly(item: Judged, expected: float) -> Row:
    return item.point | {
        "kind": "slowdown" if item.metric == "run_seconds" else "anomaly",
        "metric": item.metric,
        "value": item.value,
        "expected": float(f"{expected:.10g}"),
        "detail": f"{_figure(item.metric, item.value)}, expected {_figure(item.metric, expected)}",
    }


def check(warehouse: Warehouse, mart: Mart, settings: ObserveSettings, wanted: str | None) -> CheckResult:
    checking = _Check(warehouse, mart, wanted)
    run = checking.scope.run
    figures = list(judged(lambda sql, every: checking.read(sql, checking.scope.current, every), settings))
    findings = [*checking.failures(), *checking.changes(), *checking.stale()]
    findings += [_anomaly(f, f.verdict.expected) for f in figures if f.verdict and f.verdict.is_anomaly]
    checking.add_downstream(findings)
    unjudged = [figure.point | {"metric": figure.metric} for figure in figures if not figure.verdict]
    summary = [
        f"{counted(len(findings), 'finding') if findings else 'No findings'} in dbt "
        f"{run['dbt_command'] or 'invocation'} {run['command_invocation_id']} "
        f"of {run['run_started_at']:%Y-%m-%d %H:%M} UTC."
    ]
    if unjudged:
        summary.append(
            f"{len(unjudged):,} of {counted(len(figures), 'figure')} "
            f"{'has' if len(unjudged) == 1 else 'have'} no baseline yet: too few earlier runs."
        )
    if all(figure.metric == "run_seconds" for figure in figures):
        summary.append("No table was measured in this run. `martlet observe run -- dbt build` does that.")
    return CheckResult(
        run["command_invocation_id"],
        Rows.of(FINDING_COLUMNS, findings),
        Rows.of(("node_id", "column_name", "metric"), unjudged),
        summary,
    )
