"""Asks the warehouse which columns it protects, also in tables that the run did not build."""

import re
from collections.abc import Collection, Iterable, Mapping
from fnmatch import fnmatchcase
from typing import NamedTuple

from martlet.observe.profiling.choice import Wanted
from martlet.observe.profiling.listing import NO_TABLE, database, dataset, list_columns, relation
from martlet.observe.recording.artifacts import Node, ProfiledTable
from martlet.observe.target.connection import Answer, Connection, Select
from martlet.observe.target.flavours import BIGQUERY_PROTECTED, Flavour
from martlet.observe.target.unions import read_in_unions

# COLUMNS leaves out what protects a struct's field, which a view or a copy can show as a column.
_PROTECTED_FIELDS = (
    "SELECT table_name AS c0, field_path AS c1 FROM {}.INFORMATION_SCHEMA.COLUMN_FIELD_PATHS AS listed "
    f"WHERE {BIGQUERY_PROTECTED}"
)
# Snowflake's POLICY_REFERENCES shows nothing to a role without rights on the policy, and DESCRIBE
# leaves out a mask that comes with a tag. So any tag may be one that masks.
_TAGS = (
    "SELECT column_name AS c0, tag_database || '.' || tag_schema || '.' || tag_name AS c1 "
    "FROM TABLE({}.information_schema.TAG_REFERENCES_ALL_COLUMNS({}, 'TABLE'))"
)
# Unlike DESCRIBE, this can be asked of many tables at once.
_HAS_POLICY = "SELECT CASE WHEN GET_DDL('TABLE', {}) ILIKE '%policy%' THEN 1 ELSE 0 END AS c0"
_POLICY_NAME = 10


class Masks(NamedTuple):
    """With an `error`, any column may be protected. `tags` are those that were taken for masks."""

    columns: Collection[str] = ()
    error: str | None = None
    tags: Collection[str] = ()


class ProtectedFields:
    """BigQuery bills each list, so a dataset is asked once."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._listed: dict[str, Answer] = {}

    def of(self, datasets: Iterable[str]) -> Mapping[str, Answer]:
        """Has for each of the datasets, quoted, rows of a table's name and a field's path."""
        names = sorted(set(datasets) - self._listed.keys())
        answers = self._connection.read([Select(_PROTECTED_FIELDS.format(name), 2) for name in names])
        self._listed.update(zip(names, answers, strict=True))
        return self._listed


def read_masks(
    connection: Connection,
    flavour: Flavour,
    measured: Mapping[str, Node],
    upstream: Mapping[str, Node],
    listed: tuple[Mapping[str, ProfiledTable], Mapping[str, set[str]]],
    fields: ProtectedFields,
    unmasked_tags: Collection[str],
) -> dict[str, Masks]:
    """By node id. `listed` is what `list_columns` has found already, with all that are `measured`."""
    tables, protected = listed
    masks = {key: Masks(columns) for key, columns in protected.items()}
    if connection.type == "bigquery":
        by_dataset = fields.of(dataset(node, flavour) for node in upstream.values())
        for key, node in upstream.items():
            rows, error = by_dataset[dataset(node, flavour)]
            paths = {path for table, path in rows if fnmatchcase(table.lower(), str(node.table).lower())}
            masks[key] = Masks(paths.union(protected.get(key, ())), _unless_absent(error))
    if connection.type not in ("databricks", "snowflake"):
        return masks
    unseen = [Wanted(key, node, False) for key, node in upstream.items() if key not in tables]
    more_tables, more_protected = list_columns(connection, flavour, unseen, {})
    tables, protected = {**tables, **more_tables}, {**protected, **more_protected}
    nodes = {**upstream, **measured}
    masks = {key: Masks(protected.get(key, ()), _unless_absent(tables[key].note)) for key in nodes}
    if connection.type == "snowflake":
        found = {key: node for key, node in nodes.items() if tables[key].columns}
        masks |= _in_snowflake(connection, flavour, found, {tag.upper() for tag in unmasked_tags})
    return masks


def _unless_absent(error: str | None) -> str | None:
    """A table that was dropped or deferred has no masks to tell of."""
    return None if error == NO_TABLE or re.search("Not found: |_NOT_FOUND", error or "") else error


def _in_snowflake(
    connection: Connection, flavour: Flavour, nodes: Mapping[str, Node], unmasked_tags: Collection[str]
) -> dict[str, Masks]:
    def together(selects: list[Select]) -> dict[str, Answer]:
        answers = read_in_unions(selects, lambda sql: connection.read([Select(sql)])[0])
        return dict(zip(nodes, answers, strict=True))

    names = {key: flavour.string(relation(node, flavour)) for key, node in nodes.items()}
    tags = together([Select(_TAGS.format(database(nodes[key], flavour), names[key]), 2) for key in nodes])
    policies = together([Select(_HAS_POLICY.format(names[key]), 1) for key in nodes])
    suspects = [key for key, answer in policies.items() if not answer.rows or answer.rows[0][0]]
    answers = connection.read([Select(f"DESCRIBE TABLE {relation(nodes[key], flavour)}") for key in suspects])
    described = dict(zip(suspects, answers, strict=True))
    masks = {}
    for key in nodes:
        rows, error = described.get(key, Answer())
        tagged = [(column, tag) for column, tag in tags[key].rows if str(tag).upper() not in unmasked_tags]
        columns = {row[0] for row in rows if row[_POLICY_NAME]} | {column for column, _ in tagged}
        masks[key] = Masks(columns, error or tags[key].error, {str(tag) for _, tag in tagged})
    return masks
