"""Which columns get no figures. A minimum is a value, and history is open to people whom a mask keeps out."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

from martlet.core.graphs import reached
from martlet.observe.profiling.choice import Wanted
from martlet.observe.profiling.listing import relation
from martlet.observe.profiling.masks import Masks, ProtectedFields
from martlet.observe.recording.artifacts import Node, ProfiledTable, meta_of
from martlet.observe.target.connection import Connection, Select
from martlet.observe.target.flavours import Flavour

PROTECTED = "Columns with a policy tag or a mask, here or upstream, are not read."
ABOVE_PROTECTED = "Columns are not read: the view selects from a table with a policy tag or a mask."
_UNTOLD = "Columns are not read, as a table beneath the view may be protected: {}"
_UNKNOWN = "Columns are not read, as Martlet cannot learn the masks of {}: {}"
_MOST_REFERENCES = 50


class Withheld(NamedTuple):
    """`columns` has lower-case names, or is None for all."""

    note: str
    columns: Collection[str] | None = None

    def covers(self, column: str) -> bool:
        return self.columns is None or column.lower() in self.columns


class Lineage:
    """What each node of a project reads, however indirectly."""

    def __init__(self, nodes: Mapping[str, Node]) -> None:
        self.nodes = nodes
        self._parents = {key: {p for p in node.parents if p in nodes} for key, node in nodes.items()}
        self._shown = {key: self._parents[key] for key, node in nodes.items() if _shows_its_parents(node)}

    def upstream(self, ids: Iterable[str]) -> set[str]:
        return reached((parent for key in ids for parent in self._parents[key]), self._parents)

    def beneath(self, node_id: str) -> set[str]:
        """What a view reads when it is queried."""
        return reached(self._shown.get(node_id, ()), self._shown)


def _shows_its_parents(node: Node) -> bool:
    return node.materialized == "ephemeral" or "view" in (node.materialized or "")


def withheld_by_masks(
    tables: Mapping[str, ProfiledTable], lineage: Lineage, masks: Mapping[str, Masks]
) -> Iterator[tuple[str, Withheld]]:
    """With node ids. A copy has no mask of its own, so a name that is protected upstream is withheld.

    Nothing tells which of a view's columns come from a protected one, so all are withheld.
    """
    own = {key: _protected_names(node, masks.get(key, Masks())) for key, node in lineage.nodes.items()}
    copied = {key: {path.rpartition(".")[2] for path in paths} | paths for key, paths in own.items() if paths}
    errors = {key: found.error for key, found in masks.items() if found.error}
    for key, table in tables.items():
        upstream = lineage.upstream([key]) if copied or errors else set()
        if copied.keys() & lineage.beneath(key):
            yield key, Withheld(ABOVE_PROTECTED)
        elif unknown := min(errors.keys() & {key, *upstream}, default=None):
            yield key, Withheld(_UNKNOWN.format(lineage.nodes[unknown].table_name, errors[unknown]))
        else:
            names = own[key].union(*(copied[other] for other in copied.keys() & upstream))
            yield key, Withheld(PROTECTED, names & {column.name.lower() for column in table.columns})


def _protected_names(node: Node, masks: Masks) -> set[str]:
    declared = (
        name
        for name, column in (node.columns or {}).items()
        if column.column_mask or meta_of(column).get("masking_policy")
    )
    return {name.strip('`"').lower() for name in (*declared, *masks.columns)}


def withheld_in_bigquery_views(
    connection: Connection, flavour: Flavour, views: Sequence[Wanted], fields: ProtectedFields
) -> Iterator[tuple[str, Withheld]]:
    """With node ids. A dry run sees through sources that are views, and names that dbt does not know."""
    answers = connection.references([Select(f"SELECT * FROM {relation(v.node, flavour)}") for v in views])
    if answers is None:
        return
    datasets = {tuple(row[:2]): ".".join(map(flavour.quote, row[:2])) for a in answers for row in a.rows}
    protected = fields.of(datasets.values())
    for view, answer in zip(views, answers, strict=True):
        beneath = [
            (name, protected[datasets[project, dataset]])
            for project, dataset, name in answer.rows
            if f"{project}.{dataset}.{name}" != view.node.table_name
        ]
        errors = [answer.error, *(listed.error for _, listed in beneath)]
        if len(answer.rows) >= _MOST_REFERENCES:
            errors.append(f"BigQuery names only {_MOST_REFERENCES} of them.")
        if any(fnmatchcase(row[0], name) for name, listed in beneath for row in listed.rows):
            yield view.node_id, Withheld(ABOVE_PROTECTED)
        elif error := next(filter(None, errors), None):
            yield view.node_id, Withheld(_UNTOLD.format(error))
