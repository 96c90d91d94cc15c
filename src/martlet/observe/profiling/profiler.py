"""Measures tables in one query each. When one fails, it is split until only the bad column is lost."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from martlet.core.errors import WarehouseError
from martlet.observe.profiling.budget import OVER_CAP, Budget
from martlet.observe.profiling.choice import Wanted
from martlet.observe.profiling.listing import list_columns, relation
from martlet.observe.profiling.scans import MOST_COLUMNS, Scan, ValuesScan, kind_of
from martlet.observe.recording.artifacts import ProfiledTable
from martlet.observe.target.connection import Connection
from martlet.observe.target.flavours import Flavour, flavour_of


def profile_tables(
    connection: Connection, wanted: Sequence[Wanted], max_scan_gib: float
) -> tuple[dict[str, ProfiledTable], list[str]]:
    """The tables by node id, and sentences about them."""
    flavour = flavour_of(connection.type)
    tables = list_columns(connection, flavour, wanted)
    built = [tables[item.node_id] for item in wanted if item.node.resource_type != "source"]
    if built and not any(table.columns for table in tables.values()):
        first = built[0]
        raise WarehouseError(
            f"No table could be read, such as {first.table_name}: {first.note} Try `dbt debug`."
        )
    readable = [item for item in wanted if tables[item.node_id].columns]
    budget = (
        Budget(connection, flavour, readable, max_scan_gib * 2**30) if connection.type == "bigquery" else None
    )
    scans = [scan for item in readable for scan in _scans(item, tables[item.node_id], flavour)]
    failed = _run(connection, budget, scans)
    # A bare count tells a bad table from a bad column.
    uncounted = {
        id(s.table): Scan(flavour, s.relation, s.table, ())
        for s, _ in failed
        if s.table.total_rowcount is None
    }
    bad_tables = {id(scan.table) for scan, _ in _run(connection, budget, list(uncounted.values()))}
    while failed:
        again = []
        for scan, error in failed:
            if id(scan.table) in bad_tables or not scan.columns:
                _note(scan.table, error)
            elif halves := scan.halves():
                again += halves
            else:
                _note(scan.table, f"Column {scan.columns[0].name}: {error}")
        failed = _run(connection, budget, again)
    for item in readable:
        table = tables[item.node_id]
        if not item.count and all(column.row_null is None for column in table.columns):
            table.total_rowcount = table.rowcount_source = None
        elif budget:
            budget.count_from_metadata(table)
    return tables, _sentences(list(tables.values()), budget)


def _scans(item: Wanted, table: ProfiledTable, flavour: Flavour) -> Iterator[Scan]:
    chosen = [c for c in table.columns if item.columns is None or c.name.lower() in item.columns]
    # Measuring all columns is a default, and must not scan a table that was set not to be counted.
    if not item.count and item.columns is None:
        chosen = []
    whole = Scan(flavour, relation(item.node, flavour), table, chosen)
    for start in range(0, max(len(chosen), item.count), MOST_COLUMNS):
        yield replace(whole, columns=chosen[start : start + MOST_COLUMNS])
    documented = {name.lower() for name in item.node.columns or ()}
    for column in chosen if item.most_values else ():
        if column.name.lower() in documented and kind_of(column, flavour) == "Text":
            yield ValuesScan(flavour, whole.relation, table, [column], item.most_values)


def _run(connection: Connection, budget: Budget | None, scans: Sequence[Scan]) -> list[tuple[Scan, str]]:
    """Return those that failed, with their errors."""
    failed, allowed = [], []
    for scan, refusal in zip(scans, budget.refusals(scans) if budget else [None] * len(scans), strict=True):
        if refusal == OVER_CAP:
            _note(scan.table, OVER_CAP)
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


def _note(table: ProfiledTable, note: str) -> None:
    if note not in (table.note or ""):
        table.note = f"{table.note or ''} {note}".strip()


def _sentences(tables: Sequence[ProfiledTable], budget: Budget | None) -> list[str]:
    measured = sum(column.row_null is not None for table in tables for column in table.columns)
    scanned = f", scanning at most {budget.scanned_bytes / 2**30:,.2f} GiB" if budget else ""
    sentences = [
        f"Profiled {sum(bool(t.columns) for t in tables):,} tables and {measured:,} columns{scanned}."
    ]
    if capped := sum(OVER_CAP in (table.note or "") for table in tables):
        sentences.append(
            f'Tables not scanned, to stay under "observe.max_scan_gib": {capped:,}. '
            "Their row counts come from BigQuery's metadata."
        )
    troubled = [table for table in tables if table.note and table.note != OVER_CAP]
    sentences += [f"Not measured in {table.table_name}: {table.note}" for table in troubled[:5]]
    if troubled[5:]:
        sentences.append(f"The note column of the observations view has {len(troubled) - 5:,} more.")
    return sentences
