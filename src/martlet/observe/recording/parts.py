"""Each artifact as a part: the rows that it adds to history, which are stored together or not at all."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any

from msgspec.structs import asdict

from martlet.core.rows import Row
from martlet.observe.families import family
from martlet.observe.mart import BUILDING
from martlet.observe.recording.artifacts import (
    Artifact,
    Catalog,
    CatalogTable,
    Freshness,
    Manifest,
    Node,
    Profile,
    ProfiledColumn,
    ProfiledTable,
    Result,
    RunResults,
    dotted,
    utc,
)
from martlet.observe.recording.definitions import definitions, key_of, text_of

CLOUD_COLUMNS = tuple(
    f"dbt_cloud_{name}" for name in ("project_id", "job_id", "run_id", "run_reason_category", "run_reason")
)


@dataclass
class Part:
    """`header` is its row of recorded_parts, and `tables` has its rows of the other history tables."""

    header: Row
    tables: dict[str, list[Row]] = field(default_factory=dict)

    @property
    def key(self) -> tuple[str, str]:
        return self.header["command_invocation_id"], self.header["part"]


def manifest_of(artifact: Artifact, beside: Sequence[Artifact]) -> Manifest | None:
    manifests = (other for other in beside if isinstance(other, Manifest))
    return next((other for other in manifests if other.invocation_id == artifact.invocation_id), None)


def part_of(artifact: Artifact, beside: Sequence[Artifact]) -> Part:
    """Another invocation's manifest only lends names, which an id fixes for good."""
    own = manifest_of(artifact, beside)
    any_manifest = own or next((other for other in beside if isinstance(other, Manifest)), None)
    nodes = any_manifest.everything if any_manifest else {}
    part = Part(_header(artifact))
    match artifact:
        case Manifest():
            rows = definitions(artifact)
            keys = sorted(row["definition_key"] for row in rows)
            version = {"project_key": key_of(keys)}
            part.header |= version | {"project_name": artifact.project_name}
            part.tables = {
                "node_definitions": rows,
                "project_versions": [version | {"definition_keys": keys}],
            }
        case RunResults():
            args = artifact.args or {}
            flag = bool(args.get("full_refresh"))
            part.header |= {
                "dbt_command": text_of(_command(artifact)),
                "full_refresh_flag": flag,
                "target_name": text_of(args.get("target")),
                "target_profile_name": text_of(args.get("profile")),
                "target_threads": whole(args.get("threads")),
            }
            part.tables["node_results"] = [
                _execution(result, nodes.get(result.unique_id), own is not None, flag)
                for result in artifact.executed
            ]
        case Freshness():
            if not any(
                isinstance(a, RunResults) and a.invocation_id == artifact.invocation_id for a in beside
            ):
                part.header["dbt_command"] = "freshness"
            part.tables["source_results"] = list(map(_freshness, artifact.results))
        case Catalog():
            listed = artifact.nodes | (artifact.sources or {})
            part.tables = _observed(artifact, {key: _as_profiled(t) for key, t in listed.items()}, nodes)
        case Profile():
            part.tables = _observed(artifact, artifact.tables, nodes)
    # Only a manifest names the project, and the next command overwrites it.
    if any_manifest and any(row.get("node_id") in nodes for rows in part.tables.values() for row in rows):
        part.header["project_name"] = any_manifest.project_name
    return part


def marks_of(artifact: Artifact) -> list[Part]:
    """History has no column for --empty and --sample, so a part without rows stands for them."""
    args = (artifact.args if isinstance(artifact, RunResults) else None) or {}
    return [Part(_header(artifact) | {"part": "few_rows"})] if args.get("empty") or args.get("sample") else []


def whole(value: Any) -> int | None:
    """A count, or None for the -1 and the like with which adapters say that they do not know."""
    try:
        number = value if isinstance(value, int) else int(float(value))
    except TypeError, ValueError, OverflowError:
        return None
    return int(number) if 0 <= number < 2**63 else None


def _header(artifact: Artifact) -> Row:
    metadata = artifact.metadata
    elapsed = artifact.elapsed_time if isinstance(artifact, RunResults | Freshness) else None
    started = metadata.generated_at - timedelta(seconds=elapsed if elapsed and 0 < elapsed < 1e8 else 0)
    # Partial parsing leaves the start of an earlier invocation in the manifest.
    stated = None if isinstance(artifact, Manifest) else metadata.invocation_started_at
    return {
        "command_invocation_id": artifact.invocation_id,
        "part": artifact.part,
        "run_started_at": utc(stated or started),
        "dbt_version": metadata.dbt_version,
        "target_type": metadata.adapter_type,
        "elapsed_seconds": elapsed,
        **{name: text_of((metadata.env or {}).get(name.upper())) for name in CLOUD_COLUMNS},
    }


def _identity(node_id: str, node: Node | None) -> Row:
    return {"node_id": node_id, "resource_type": node_id.partition(".")[0], "name": node and node.name}


def _command(run: RunResults) -> str | None:
    """A retry is named after what it repeats, so with nothing to do it would pass for an empty build."""
    typed = str((run.args or {}).get("invocation_command")).split()
    return "retry" if "retry" in typed and run.command in BUILDING and not run.results else run.command


def _execution(result: Result, node: Node | None, is_own: bool, flag: bool) -> Row:
    timings, response = result.timing or [], result.adapter_response or {}
    current = node if is_own else None
    configured = current.config.full_refresh if current and current.config else None
    started = [t.started_at for t in timings if t.name == "compile" and t.started_at]
    ended = [t.completed_at for t in timings if t.name == "execute" and t.completed_at]
    return _identity(result.unique_id, node) | {
        "schema_name": current and current.schema,
        "materialization": current and current.materialized,
        "was_full_refresh": configured if isinstance(configured, bool) else flag,
        "thread_id": result.thread_id,
        "status": result.status and result.status.lower(),
        "compile_started_at": utc(min(started, default=None)),
        "query_completed_at": utc(max(ended, default=None)),
        "total_node_runtime": result.execution_time,
        "message": text_of(result.message),
        "failures": whole(result.failures),
        **{name: whole(response.get(name)) for name in ("rows_affected", "bytes_processed", "bytes_billed")},
        "query_id": text_of(response.get("job_id") or response.get("query_id")),
        "adapter_response": text_of(result.adapter_response),
        "batch_results": text_of(result.batch_results),
    }


def _freshness(result: Result) -> Row:
    return {
        "node_id": result.unique_id,
        "status": result.status and result.status.lower(),
        # An empty source is reported as loaded in the year 1.
        "max_loaded_at": utc(loaded) if (loaded := result.max_loaded_at) and loaded.year > 1 else None,
        "snapshotted_at": utc(result.snapshotted_at),
        "age_seconds": result.max_loaded_at_time_ago_in_s if not loaded or loaded.year > 1 else None,
        "freshness": text_of(result.criteria),
        "message": text_of(result.error or result.message),
    }


def _as_profiled(table: CatalogTable) -> ProfiledTable:
    stats = [(table.stats or {}).get(name, {}) for name in ("num_rows", "row_count", "rows")]
    # A view's count is listed as 0, with `include` off.
    count = next((whole(stat.get("value")) for stat in stats if stat.get("include")), None)
    columns = sorted(table.columns.values(), key=lambda column: column.index or 0)
    return ProfiledTable(
        dotted(*(text_of(table.metadata.get(name)) for name in ("database", "schema", "name"))),
        [ProfiledColumn(column.name, column.type or "") for column in columns],
        count,
        None if count is None else "metadata",
    )


def _observed(
    artifact: Artifact, tables: Mapping[str, ProfiledTable], nodes: Mapping[str, Node]
) -> dict[str, list[Row]]:
    observations, measurements, sets = [], [], {}
    for node_id, table in tables.items():
        listed = [(column.name, column.data_type) for column in table.columns]
        key = key_of(listed) if listed else None
        sets[key] = listed
        node = nodes.get(node_id)
        observations.append(
            _identity(node_id, node)
            | {
                name: getattr(table, name)
                for name in ("table_name", "total_rowcount", "rowcount_source", "note")
            }
            | {"part": artifact.part, "package_name": node and node.package_name, "column_set_key": key}
            | {"observed_at": utc(artifact.metadata.generated_at)}
        )
        for column in table.columns:
            if column.row_null is not None:
                row = asdict(column) | {"node_id": node_id, "column_name": column.name}
                del row["name"], row["data_type"]
                measurements.append(row)
    columns = [
        {"column_set_key": key, "column_index": n, "column_name": name}
        | {"data_type": kind or None, "generic_data_type": family(kind)}
        for key, listed in sets.items()
        for n, (name, kind) in enumerate(listed, 1)
    ]
    return {"table_observations": observations, "column_measurements": measurements, "column_sets": columns}
