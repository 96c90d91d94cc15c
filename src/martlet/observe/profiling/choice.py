"""Which tables and columns are measured. The cost follows what ran."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from martlet.core.graphs import reached
from martlet.observe.recording.artifacts import Manifest, Node, Result, meta_of
from martlet.observe.recording.definitions import metric_columns, tested_node
from martlet.observe.recording.parts import whole
from martlet.observe.settings import ObserveSettings


@dataclass(frozen=True)
class Wanted:
    """Types are always read. `columns` has the lower-case names to measure, or is None for all."""

    node_id: str
    node: Node
    count: bool
    columns: Collection[str] | None = ()
    most_values: int = 0

    @property
    def has_figures(self) -> bool:
        """Measuring all columns is a default, and must not scan a table that was set not to be counted."""
        return self.count if self.columns is None else bool(self.columns)


def choose(manifest: Manifest, results: Sequence[Result], settings: ObserveSettings) -> list[Wanted]:
    nodes = manifest.everything
    built = {r.unique_id for r in results if (r.status or "").lower() in ("success", "partial success")}
    ran = {result.unique_id for result in results} & nodes.keys()
    read = _read_by(ran, nodes)
    ever_read = {parent for node in nodes.values() for parent in node.parents}
    tests = [nodes[key] for key in ran if (nodes[key].test_metadata or {}).get("name") == "no_anomaly"]
    watched = set(map(tested_node, tests))
    projects = settings.projects or [manifest.project_name]
    in_metrics = metric_columns(manifest)
    wanted = []
    for node_id, node in nodes.items():
        monitored = node.package_name in projects or projects == [None]
        if not node.table:
            continue
        if node.resource_type == "source":
            if node_id in watched or (
                monitored and (node_id in read or (built and node_id not in ever_read))
            ):
                wanted.append(Wanted(node_id, node, settings.track_source_rowcounts or node_id in watched))
        elif node_id in built and monitored and _is_profiled(node, settings):
            counted = settings.track_model_rowcounts and _is_under(node, settings.model_rowcount_paths)
            columns = _columns(node, settings, in_metrics.get(node_id, set()))
            wanted.append(Wanted(node_id, node, counted or node_id in watched, *columns))
        elif node_id in watched:
            wanted.append(Wanted(node_id, node, True))
    return wanted


def _read_by(ran: set[str], nodes: dict[str, Node]) -> set[str]:
    """What ran and what it selects from, through ephemeral models."""
    followed = ran | {key for key, node in nodes.items() if node.materialized == "ephemeral"}
    return reached(ran, {key: set(nodes[key].parents) for key in followed})


def _is_profiled(node: Node, settings: ObserveSettings) -> bool:
    kinds = [kind.lower() for kind in settings.materialization]
    return _is_under(node, settings.path) and (node.resource_type != "model" or node.materialized in kinds)


def _is_under(node: Node, folders: Sequence[str]) -> bool:
    """A folder may be given from the project's folder or from `models`, with or without slashes."""
    paths = (node.path + "/", node.path.partition("/")[2] + "/")
    given = [folder.replace("\\", "/").removeprefix("./").strip("/") for folder in folders]
    return not given or any(path.startswith(f"{folder}/") or not folder for folder in given for path in paths)


def _columns(node: Node, settings: ObserveSettings, in_metrics: set[str]) -> tuple[set[str] | None, int]:
    own = meta_of(node).get("dbt_observability")
    own = own if isinstance(own, dict) else {}
    kind = str(own.get("column_stats_type", settings.column_stats_type))
    picked = own.get("column_stats_pick", settings.column_stats_pick) or ()
    # What a model asks for wrongly is not scanned.
    choices = {
        "ALL": None,
        "DOC": node.columns or (),
        "PICK": picked if isinstance(picked, list | tuple) else [picked],
        "METRIC": in_metrics,
    }
    names = choices.get(kind.upper(), ())
    most_values = whole(own.get("column_values_max", settings.column_values_max)) or 0
    return None if names is None else {str(name).lower() for name in names}, most_values
