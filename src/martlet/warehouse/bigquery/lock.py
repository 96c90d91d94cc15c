"""Keeps two builds out of one dataset, with a lease on an empty table."""

import threading
import time
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from uuid import uuid4

from google.cloud import bigquery

from martlet.core.errors import WarehouseError
from martlet.core.progress import Progress
from martlet.warehouse.bigquery.client import BigQueryError, Client
from martlet.warehouse.bigquery.dialect import FORMAT_LABEL
from martlet.warehouse.query import STORE_FORMAT

# How long a killed build keeps the next one waiting.
LEASE_SECONDS = 300
_HOLDER = "martlet_holder"


class Lease:
    """Creating a table and updating one by its etag are atomic, so only one build can hold it."""

    def __init__(self, client: Client, dataset_id: str, progress: Progress) -> None:
        self._client, self._progress = client, progress
        self._table_id = f"{dataset_id}.martlet_lock"
        self._token = uuid4().hex
        self._valid_until = 0.0
        self._released = threading.Event()
        self._renewer = threading.Thread(target=self._keep_renewing, daemon=True)

    def __enter__(self) -> Lease:
        deadline, waited = time.monotonic() + self._client.settings.lock_wait_seconds, False
        while not self._take():
            if time.monotonic() >= deadline:
                raise WarehouseError(
                    f"Another build holds {self._table_id}. Run again when it has ended; "
                    f"if it was killed, the lock lapses within {LEASE_SECONDS // 60} minutes."
                )
            if not waited:
                self._progress.note(f"Waiting for the build that holds {self._table_id}.")
            waited = True
            time.sleep(5 * self._client.first_delay_seconds)
        self._renewer.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._released.set()
        self._renewer.join()
        if time.monotonic() < self._valid_until:
            with suppress(BigQueryError), self._client.errors("unlocking"):
                self._client.google.delete_table(self._table_id, not_found_ok=True, **self._client.options)

    def check(self) -> None:
        """Call before each write."""
        if time.monotonic() >= self._valid_until:
            raise WarehouseError(f"This build lost its hold on {self._table_id}. Run it again to finish.")

    def _keep_renewing(self) -> None:
        while not self._released.wait(LEASE_SECONDS / 5):
            with suppress(BigQueryError):
                # Once it has lapsed another build may have come and gone, so it is not taken again.
                if time.monotonic() >= self._valid_until or not self._take():
                    self._valid_until = 0.0

    def _take(self) -> bool:
        google, options = self._client.google, self._client.options
        started, now = time.monotonic(), datetime.now(UTC)
        table = bigquery.Table(self._table_id)
        table.labels = {FORMAT_LABEL: str(STORE_FORMAT), _HOLDER: self._token}
        table.expires = now + timedelta(seconds=LEASE_SECONDS)
        try:
            with self._client.errors(f"locking {self._table_id}"):
                held = google.create_table(table, exists_ok=True, **options)
                if _HOLDER not in held.labels:
                    raise WarehouseError(f"{self._table_id} exists, but Martlet did not create it. Move it.")
                if held.labels[_HOLDER] != self._token and held.expires and held.expires > now:
                    return False
                if held.labels[_HOLDER] != self._token or self._valid_until:
                    held.labels, held.expires = table.labels, table.expires
                    google.update_table(held, ["labels", "expires"], **options)
        except BigQueryError as error:
            if error.reason in ("conditionNotMet", "notFound") and not self._valid_until:
                return False
            raise
        # With a margin for clocks that differ.
        self._valid_until = started + 0.8 * LEASE_SECONDS
        return True
