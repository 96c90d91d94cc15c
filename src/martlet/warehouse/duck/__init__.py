"""The embedded warehouse, which is also the reader of every file."""

import os

# DuckDB hands freed memory back within a second and asks for it again, which is a tenth of a large load.
# It reads this when it is first imported.
os.environ.setdefault("DUCKDB_JE_MALLOC_CONF", "dirty_decay_ms:10000")
