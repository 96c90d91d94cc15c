"""Binds the size models to their settings."""

from operator import itemgetter
from pathlib import Path

from msgspec.structs import asdict

from martlet.runner.mart import Mart
from martlet.runner.model import load_models
from martlet.sizes.settings import SizesSettings

SIZES, STORAGE = "column_sizes", "table_storage"
MODELS = load_models(Path(__file__).with_name("models"))
SIZE_COLUMNS = MODELS[SIZES].columns
# The columns of bq_column_sizes, which come first.
SEVEN = tuple(column.name for column in SIZE_COLUMNS[:7])
TABLE_KEY = ("project_id", "dataset", "table")
table_key = itemgetter(*TABLE_KEY)
_UNPRICED_TYPES = {
    # These pay only for what their base table no longer shares, which no count here gives.
    "sharing_types": ("CLONE", "SNAPSHOT"),
    # Cloud Storage bills a managed Iceberg table's files.
    "cloud_storage_types": ("BIGLAKE",),
}


def sizes_mart(settings: SizesSettings, schema: str) -> Mart:
    prices = {f"usd_{kind}": float(price) for kind, price in asdict(settings.usd_per_gib_month).items()}
    return Mart(schema, MODELS, {**prices, **_UNPRICED_TYPES})
