"""Keeps the scans of one run in BigQuery under a cap."""

import math
from collections.abc import Sequence

from martlet.observe.profiling.choice import Wanted
from martlet.observe.profiling.listing import dataset
from martlet.observe.profiling.scans import Scan
from martlet.observe.recording.artifacts import ProfiledTable
from martlet.observe.target.connection import Answer, Connection, Select
from martlet.observe.target.flavours import Flavour

OVER_CAP = 'Not scanned: the run would pass "observe.max_scan_gib".'
_LEAST_BILLED_BYTES = 10 * 2**20


class Budget:
    def __init__(
        self, connection: Connection, flavour: Flavour, wanted: Sequence[Wanted], cap_bytes: float
    ) -> None:
        self._connection, self._cap_bytes = connection, cap_bytes
        self.scanned_bytes = 0.0
        datasets = {
            dataset(item.node, flavour): f"{item.node.database}.{item.node.schema}" for item in wanted
        }
        # __TABLES__ is free. Type 1 is a table: views and external tables are listed with 0 rows.
        sql = "SELECT table_id AS c0, row_count AS c1, size_bytes AS c2 FROM {}.__TABLES__ WHERE type = 1"
        answers = connection.read([Select(sql.format(name), 3) for name in datasets])
        self._stored = {
            f"{prefix}.{name}": (int(rows), int(size))
            for prefix, answer in zip(datasets.values(), answers, strict=True)
            for name, rows, size in answer.rows
        }

    def refusals(self, scans: Sequence[Scan]) -> list[str | None]:
        """Why each scan must not run, if it must not. The cheapest go first, to measure most tables."""
        estimates = self._connection.estimate([scan.select() for scan in scans]) or [Answer([[0]])] * len(
            scans
        )
        refusals = [estimate.error for estimate in estimates]
        billed = {n: self._billed(scans[n], e.rows[0][0]) for n, e in enumerate(estimates) if not e.error}
        for number in sorted(billed, key=billed.__getitem__):
            if billed[number] > self._cap_bytes - self.scanned_bytes:
                refusals[number] = OVER_CAP
            else:
                self.scanned_bytes += billed[number]
        return refusals

    def _billed(self, scan: Scan, estimate: float | None) -> float:
        """A dry run says 0 for external tables and row-level security. Then the stored size is the bound."""
        stored = self._stored.get(scan.table.table_name)
        size = estimate or (math.inf if stored is None else stored[1] if scan.columns else 0)
        return size and max(size, _LEAST_BILLED_BYTES)

    def count_from_metadata(self, table: ProfiledTable) -> None:
        if table.total_rowcount is None and table.table_name in self._stored:
            table.total_rowcount, table.rowcount_source = self._stored[table.table_name][0], "metadata"
