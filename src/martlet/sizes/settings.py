"""The `sizes:` block of martlet.yml."""

from functools import partial
from typing import Annotated

from martlet.core.config import Section, about
from martlet.warehouse.settings import SchemaName

_price = partial(about, ge=0, le=1e9)


class StoragePrices(Section, frozen=True):
    active_logical: Annotated[float, _price("Uncompressed, changed in the last 90 days.")] = 0.02
    long_term_logical: Annotated[float, _price("Uncompressed, unchanged for 90 days.")] = 0.01
    active_physical: Annotated[float, _price("Compressed, with time travel and fail-safe.")] = 0.04
    long_term_physical: Annotated[float, _price("Compressed, unchanged for 90 days.")] = 0.02


class SizesSettings(Section, frozen=True):
    sources: Annotated[
        tuple[str, ...],
        about(
            "What to size: bigquery:// addresses, Parquet or DuckDB files, saved sizes or TABLE_STORAGE rows."
        ),
    ] = ()
    schema: Annotated[
        SchemaName | None, about("Schema of the history; sizes, or martlet_sizes in BigQuery.")
    ] = None
    nested: Annotated[bool, about("Measure the leaves of records instead of top-level columns.")] = False
    max_concurrent_queries: Annotated[
        int, about("Calls to BigQuery that run side by side.", ge=1, le=300)
    ] = 4
    requests_per_second: Annotated[
        float, about("Most calls a second. Google allows each user 100 of a kind.", ge=1)
    ] = 80
    cache_file: Annotated[str, about("File that remembers dry runs between scans.")] = ".martlet/sizes.sqlite"
    usd_per_gib_month: Annotated[
        StoragePrices, about("Storage prices; by default the list prices of the US multi-region.")
    ] = StoragePrices()
