"""History in the dbt target, so that it outlives the machine that recorded it.

`martlet_history` holds each part as compressed JSON in base64, which every warehouse stores unharmed.
`martlet_row_counts` repeats the row counts as plain rows, for SQL in the target.
"""

import base64
import zlib
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from datetime import datetime
from typing import Any

import msgspec

from martlet.core.errors import WarehouseError
from martlet.observe.recording.definitions import key_of
from martlet.observe.recording.parts import Part
from martlet.observe.target.connection import Connection, Select
from martlet.observe.target.flavours import flavour_of
from martlet.runner.mart import Mart
from martlet.warehouse.query import STORE_FORMAT

HISTORY, ROW_COUNTS = "martlet_history", "martlet_row_counts"
# BigQuery and Snowflake take a megabyte, and SQL Server 1,000 rows.
_MOST_STATEMENT_BYTES = 500_000
_MOST_ROWS = 1000
_PARTS_PER_READ = 200


class Archive:
    """Append-only. A part counts once all its pieces are there, so a cut upload is simply repeated."""

    def __init__(self, connection: Connection, schema: str, database: str | None = None) -> None:
        self._connection, self._flavour, self.schema = connection, flavour_of(connection.type), schema
        if connection.type == "bigquery":
            # A name without a project is sought in the one that runs the job, dbt's execution_project.
            database = database or connection.database
        elif database == connection.database:
            # PostgreSQL and SQL Server refuse a database's name in CREATE SCHEMA, even their own.
            database = None
        self._prefix = ".".join(map(self._flavour.name, filter(None, (database, schema))))
        sql = (
            "SELECT command_invocation_id AS c0, part AS c1, upload_id AS c2 "
            f"FROM {self._table(HISTORY)} GROUP BY command_invocation_id, part, upload_id "
            "HAVING COUNT(DISTINCT piece) = MAX(pieces)"
        )
        probe = f"SELECT node_id AS c0 FROM {self._table(ROW_COUNTS)} WHERE 1 = 0"
        listed, counts = connection.read([Select(sql), Select(probe)])
        self.error = listed.error
        self._missing = [name for name, answer in ((HISTORY, listed), (ROW_COUNTS, counts)) if answer.error]
        self.uploads = {(invocation, part): upload for invocation, part, upload in listed.rows}

    def _table(self, name: str) -> str:
        return f"{self._prefix}.{self._flavour.name(name)}"

    def pull(self, known: Collection[tuple[str, str]], mart: Mart) -> Iterator[Part]:
        # BigQuery bills each read for the whole table, unless it asks for neighbours in a clustered one.
        uploads = sorted(upload for key, upload in self.uploads.items() if key not in known)
        for start in range(0, len(uploads), _PARTS_PER_READ):
            listed = ", ".join(map(self._flavour.string, uploads[start : start + _PARTS_PER_READ]))
            sql = f"SELECT upload_id AS c0, piece AS c1, payload AS c2 FROM {self._table(HISTORY)}"
            [answer] = self._connection.read([Select(f"{sql} WHERE upload_id IN ({listed})")])
            if answer.error:
                raise WarehouseError(f"{self.schema}.{HISTORY} cannot be read: {answer.error}")
            pieces: defaultdict[str, dict[float, str]] = defaultdict(dict)
            for upload, piece, payload in answer.rows:
                pieces[upload][piece] = payload
            for found in pieces.values():
                yield self._unpacked("".join(found[piece] for piece in sorted(found)), mart)

    def _unpacked(self, payload: str, mart: Mart) -> Part:
        try:
            store_format, header, tables = msgspec.json.decode(zlib.decompress(base64.b64decode(payload)))
        except ValueError, zlib.error, msgspec.MsgspecError:
            raise WarehouseError(
                f"{self.schema}.{HISTORY} has a damaged upload. Restore the table."
            ) from None
        if store_format > STORE_FORMAT:
            raise WarehouseError(f"{self.schema}.{HISTORY} was written by a later Martlet. Upgrade this one.")
        for name, rows in {"recorded_parts": [header], **tables}.items():
            for column in mart.models[name].columns:
                for row in rows if column.type.name == "TIMESTAMP" else ():
                    row[column.name] = row.get(column.name) and datetime.fromisoformat(row[column.name])
        return Part(header, tables)

    def push(self, parts: Sequence[Part], most_rows: int) -> None:
        pieces: list[Sequence[Any]] = []
        counts = []
        for part in parts:
            packed = zlib.compress(msgspec.json.encode((STORE_FORMAT, part.header, part.tables)))
            payload, size = base64.b64encode(packed).decode(), self._flavour.longest_text
            starts, upload = range(0, len(payload), size), f"u{key_of(payload):x}"
            pieces += [
                (*part.key, upload, n, len(starts), payload[s : s + size]) for n, s in enumerate(starts)
            ]
            counts += [
                (*part.key, row["node_id"], row["table_name"], row["observed_at"], row["total_rowcount"])
                for row in part.tables.get("table_observations", ())
                if row["total_rowcount"] is not None
            ]
        if parts:
            self._create()
            most_rows = min(most_rows, _MOST_ROWS)
            self._connection.write(
                [*self._inserts(ROW_COUNTS, counts, most_rows), *self._inserts(HISTORY, pieces, most_rows)]
            )

    def _create(self) -> None:
        flavour = self._flavour
        short, long, number = flavour.text.format(100), flavour.text.format(1000), flavour.bigint
        columns = {
            HISTORY: f"upload_id {short}, piece {number}, pieces {number}, "
            f"payload {flavour.text.format(flavour.longest_text)}",
            ROW_COUNTS: f"node_id {long}, table_name {long}, observed_at {flavour.timestamp}, "
            f"total_rowcount {number}",
        }
        statements = [
            f"CREATE TABLE {self._table(name)} (command_invocation_id {short}, part {short}, {columns[name]})"
            + (flavour.cluster_by.format("upload_id") if name == HISTORY else "")
            + flavour.table_options
            for name in self._missing
        ]
        refusal = ""
        if statements and flavour.create_schema:
            plain = flavour.string(f"CREATE SCHEMA {self._prefix}")
            try:
                self._connection.write(
                    [
                        flavour.create_schema.format(
                            schema=self._prefix, name=flavour.string(self.schema), statement=plain
                        )
                    ]
                )
            except WarehouseError as error:
                # An account may be given the schema without the right to create one.
                refusal = f"{error} "
        try:
            self._connection.write(statements)
        except WarehouseError as error:
            raise WarehouseError(f"{refusal or error} Let dbt's account write to {self.schema}.") from None
        self._missing = []

    def _literal(self, value: object) -> str:
        if isinstance(value, datetime):
            return self._flavour.time_literal.format(value.isoformat(" "))
        return self._flavour.string(value) if isinstance(value, str) else str(value)

    def _inserts(self, name: str, rows: Sequence[Sequence[Any]], most_rows: int) -> Iterator[str]:
        batches: list[list[str]] = []
        size = 0
        for row in rows:
            values = ", ".join(map(self._literal, row))
            size += len(values.encode())
            if not batches or len(batches[-1]) == most_rows or size > _MOST_STATEMENT_BYTES:
                batches.append([])
                size = len(values.encode())
            batches[-1].append(values)
        for batch in batches:
            if source := self._flavour.from_nothing:
                body = " UNION ALL ".join(f"SELECT {values}{source}" for values in batch)
            else:
                body = "VALUES " + ", ".join(f"({values})" for values in batch)
            yield f"INSERT INTO {self._table(name)} {body}"
