"""Measures tables in one query each. When one fails, it is split until only the bad column is lost."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from martlet.core.errors import WarehouseError
from martlet.core.wording import counted
from martlet.observe.profiling.budget import OVER_CAP, UNSIZED, Budget
from martlet.observe.profiling.choice import Wanted
from martlet.observe.profiling.listing import list_columns, relation
from martlet.observe.profiling.masks import ProtectedFields, read_masks
from martlet.observe.profiling.protection import (
    ABOVE_PROTECTED,
    PROTECTED,
    Lineage,
    Withheld,
    withheld_by_masks,
    withheld_in_bigquery_views,
)
from martlet.observe.profiling.scans import MOST_COLUMNS, Scan, ValuesScan, kind_of
from martlet.observe.profiling.storage import read_storage
from martlet.observe.recording.artifacts import Node, ProfiledTable
from martlet.observe.settings import ObserveSettings
from martlet.observe.target.connection import Connection
from martlet.observe.target.flavours import Flavour, flavour_of

_NO_TROUBLE = {OVER_CAP, PROTECTED, ABOVE_PROTECTED}


class _Notes:
    """Writes each table's note, and remembers what it was made of."""

    def __init__(self, tables: Iterable[ProfiledTable]) -> None:
        self._parts = {id(table): [table.note] if table.note else [] for table in tables}

    def of(self, table: ProfiledTable) -> list[str]:
        return self._parts[id(table)]

    def add(self, table: ProfiledTable, note: str) -> None:
        if note not in (parts := self.of(table)):
            parts.append(note)
            table.note = " ".join(parts)


def profile_tables(
    connection: Connection, wanted: Sequence[Wanted], nodes: Mapping[str, Node], settings: ObserveSettings
) -> tuple[dict[str, ProfiledTable], list[str]]:
    """The tables by node id, and sentences about them. `nodes` is the whole project."""
    flavour = flavour_of(connection.type)
    is_capped = connection.type == "bigquery"
    stored = read_storage(connection, flavour, wanted) if is_capped else {}
    tables, masked = list_columns(connection, flavour, wanted, {name: s.newest for name, s in stored.items()})
    built = [tables[item.node_id] for item in wanted if item.node.resource_type != "source"]
    if built and not any(table.columns for table in tables.values()):
        first = built[0]
        raise WarehouseError(
            f"No table could be read, such as {first.table_name}: {first.note} Try `dbt debug`."
        )
    readable = [item for item in wanted if tables[item.node_id].columns]
    budget = Budget(connection, stored, settings.max_scan_gib * 2**30) if is_capped else None
    measured = {item.node_id: item.node for item in readable if item.has_figures}
    lineage = Lineage(nodes)
    upstream = {key: nodes[key] for key in sorted(lineage.upstream(measured)) if nodes[key].table}
    fields = ProtectedFields(connection)
    masks = read_masks(
        connection, flavour, measured, upstream, (tables, masked), fields, settings.unmasked_tags
    )
    withheld, notes = dict(withheld_by_masks(tables, lineage, masks)), _Notes(tables.values())
    if is_capped:
        views = [item for item in readable if item.has_figures and item.node.table_name not in stored]
        withheld.update(withheld_in_bigquery_views(connection, flavour, views, fields))
    scans = [
        scan
        for item in readable
        for scan in _scans(item, tables[item.node_id], flavour, withheld[item.node_id], notes)
    ]
    failed = _run(connection, budget, scans, notes)
    # A bare count tells a bad table from a bad column.
    uncounted = {
        id(s.table): Scan(flavour, s.relation, s.table, ())
        for s, _ in failed
        if s.table.total_rowcount is None
    }
    bad_tables = {id(scan.table) for scan, _ in _run(connection, budget, list(uncounted.values()), notes)}
    while failed:
        again = []
        for scan, error in failed:
            if id(scan.table) in bad_tables or not scan.columns:
                notes.add(scan.table, error)
            elif halves := scan.halves():
                again += halves
            else:
                notes.add(scan.table, f"Column {scan.columns[0].name}: {error}")
        failed = _run(connection, budget, again, notes)
    for item in readable:
        table = tables[item.node_id]
        if not item.count and all(column.row_null is None for column in table.columns):
            table.total_rowcount = table.rowcount_source = None
        elif table.total_rowcount is None and table.table_name in stored:
            table.total_rowcount, table.rowcount_source = stored[table.table_name].rows, "metadata"
    tags = sorted({tag for found in masks.values() for tag in found.tags})
    return tables, _sentences(list(tables.values()), budget, notes, tags)


def _scans(
    item: Wanted, table: ProfiledTable, flavour: Flavour, withheld: Withheld, notes: _Notes
) -> Iterator[Scan]:
    listed = table.columns if item.has_figures else []
    chosen = [c for c in listed if item.columns is None or c.name.lower() in item.columns]
    if any(withheld.covers(column.name) for column in chosen):
        notes.add(table, withheld.note)
        chosen = [column for column in chosen if not withheld.covers(column.name)]
    whole = Scan(flavour, relation(item.node, flavour), table, chosen)
    for start in range(0, max(len(chosen), item.count), MOST_COLUMNS):
        yield replace(whole, columns=chosen[start : start + MOST_COLUMNS])
    documented = {name.lower() for name in item.node.columns or ()}
    for column in chosen if item.most_values else ():
        if column.name.lower() in documented and kind_of(column, flavour) == "Text":
            yield ValuesScan(flavour, whole.relation, table, [column], item.most_values)


def _run(
    connection: Connection, budget: Budget | None, scans: Sequence[Scan], notes: _Notes
) -> list[tuple[Scan, str]]:
    """Return those that failed, with their errors."""
    failed, allowed = [], []
    for scan, refusal in zip(scans, budget.refusals(scans) if budget else [None] * len(scans), strict=True):
        if refusal in (OVER_CAP, UNSIZED):
            notes.add(scan.table, refusal)
        elif refusal:
            failed.append((scan, refusal))
        else:
            allowed.append(scan)
    for scan, answer in zip(allowed, connection.read([scan.select() for scan in allowed]), strict=True):
        if answer.error:
            failed.append((scan, answer.error))
        else:
            scan.take(answer.rows)
    return failed


def _sentences(
    tables: Sequence[ProfiledTable], budget: Budget | None, notes: _Notes, tags: Sequence[str]
) -> list[str]:
    measured = sum(column.row_null is not None for table in tables for column in table.columns)
    scanned = f", scanning at most {budget.scanned_bytes / 2**30:,.2f} GiB" if budget else ""
    sentences = [
        f"Profiled {counted(sum(bool(t.columns) for t in tables), 'table')} "
        f"and {counted(measured, 'column')}{scanned}."
    ]
    if capped := sum(OVER_CAP in notes.of(table) for table in tables):
        sentences.append(
            f'Tables not scanned, to stay under "observe.max_scan_gib": {capped:,}. '
            "Their row counts come from BigQuery's metadata, which has none for views."
        )
    troubled = [table for table in tables if not _NO_TROUBLE.issuperset(notes.of(table))]
    sentences += [f"Not measured in {table.table_name}: {table.note}" for table in troubled[:5]]
    if troubled[5:]:
        sentences.append(f"The note column of the observations view has {len(troubled) - 5:,} more.")
    if tags:
        sentences.append(
            f"Columns with these tags are not read, as a tag may carry a mask: {', '.join(tags)}. "
            'List those that carry none in "observe.unmasked_tags".'
        )
    return sentences
