"""Reads the real columns of tables, a schema at a time."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import takewhile
from typing import Any

from martlet.observe.families import family
from martlet.observe.profiling.choice import Wanted
from martlet.observe.recording.artifacts import Node, ProfiledColumn, ProfiledTable
from martlet.observe.target.connection import Connection, Select
from martlet.observe.target.flavours import Flavour

# Oracle takes 1,000 items in a list.
_MOST_NAMES = 1000
_MASKS = "# Column Masks"
NO_TABLE = "The warehouse lists no such table."


def relation(node: Node, flavour: Flavour) -> str:
    """An old dbt leaves `relation_name` out for some nodes."""
    parts = filter(None, (node.database, node.schema, node.table))
    return node.relation_name or ".".join(map(flavour.name, parts))


def database(node: Node, flavour: Flavour) -> str:
    quoted = flavour.quote(node.database or "")
    return quoted if quoted in (node.relation_name or "") else flavour.name(node.database or "")


def dataset(node: Node, flavour: Flavour) -> str:
    return ".".join(map(flavour.quote, filter(None, (node.database, node.schema))))


def list_columns(
    connection: Connection, flavour: Flavour, wanted: Sequence[Wanted], listed_as: Mapping[str, str]
) -> tuple[dict[str, ProfiledTable], dict[str, set[str]]]:
    """By node id, the tables and their columns that the warehouse lists as protected.

    `listed_as` gives, for a wildcard's whole name, the table that has its columns.
    """
    if flavour.listing is None:
        return _described(connection, flavour, wanted)
    names = {w.node_id: listed_as.get(str(w.node.table_name), str(w.node.table)) for w in wanted}
    schemas = defaultdict(list)
    for item in wanted:
        schemas[item.node.database, item.node.schema].append(item)
    groups = [g[n : n + _MOST_NAMES] for g in schemas.values() for n in range(0, len(g), _MOST_NAMES)]
    answers = connection.read(
        [_listing(g[0].node, [names[w.node_id] for w in g], flavour, connection.database) for g in groups]
    )
    tables, protected = {}, {}
    for group, answer in zip(groups, answers, strict=True):
        found: defaultdict[str, dict[tuple[str, str], list[Any]]] = defaultdict(dict)
        for schema, name, column, _, *kind, is_protected in sorted(answer.rows, key=lambda row: row[3]):
            found[name.lower()].setdefault((schema, name), []).append((column, _spelled(*kind), is_protected))
        for item in group:
            node, name = item.node, names[item.node_id]
            # Names that differ only in case are different tables where dbt quotes them.
            alike = found[name.lower()]
            exact = alike.get((str(node.schema), name))
            columns = exact or (alike[min(alike)] if alike else [])
            tables[item.node_id] = _table(node, columns, answer.error)
            protected[item.node_id] = {column for column, _, is_protected in columns if is_protected}
    return tables, protected


def _described(
    connection: Connection, flavour: Flavour, wanted: Sequence[Wanted]
) -> tuple[dict[str, ProfiledTable], dict[str, set[str]]]:
    selects = [Select(f"DESCRIBE TABLE EXTENDED {relation(w.node, flavour)}") for w in wanted]
    tables, masked = {}, {}
    for item, answer in zip(wanted, connection.read(selects), strict=True):
        columns = _section(answer.rows)
        tables[item.node_id] = _table(item.node, columns, answer.error)
        headings = [row[0] for row in answer.rows]
        if _MASKS in headings:
            names = {row[0] for row in columns}
            listed = {row[0].strip("`") for row in _section(answer.rows[headings.index(_MASKS) + 1 :])}
            # This output is made for people. If it names no column, any may be the masked one.
            masked[item.node_id] = names & listed or names
    return tables, masked


def _section(rows: Sequence[Sequence[str]]) -> list[Sequence[str]]:
    """A description's rows up to the next gap or heading."""
    return list(takewhile(lambda row: row[0] and row[0][0] != "#", rows))


def _listing(first: Node, names: Sequence[str], flavour: Flavour, connected: str | None) -> Select:
    catalog = (first.database or "").lower()
    is_elsewhere = catalog not in ("", (connected or "").lower())
    sql = str((is_elsewhere and flavour.listing_elsewhere) or flavour.listing).format(
        database=database(first, flavour),
        dataset=dataset(first, flavour),
        catalog=flavour.string(catalog),
        schema=flavour.string(str(first.schema).lower()),
        tables=", ".join(sorted({flavour.string(name.lower()) for name in names})),
    )
    return Select(sql, 9)


def _spelled(kind: str, length: float | None, precision: float | None, scale: float | None) -> str:
    if length and family(kind) in ("Text", "Binary"):
        return f"{kind}({int(length) if length > 0 else 'max'})"
    if precision and kind.lower() in ("numeric", "decimal", "number"):
        return f"{kind}({int(precision)},{int(scale or 0)})"
    return kind


def _table(node: Node, columns: Sequence[Sequence[str]], error: str | None) -> ProfiledTable:
    note = None if columns else error or NO_TABLE
    return ProfiledTable(str(node.table_name), [ProfiledColumn(c[0], c[1]) for c in columns], note=note)
