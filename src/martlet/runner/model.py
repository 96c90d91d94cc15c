"""Models: a GoogleSQL file each, with a YAML file beside it that says how it is stored."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Literal

import yaml

from martlet.core.types import Column, parse_type

Kind = Literal["history", "window", "table", "view", "inline"]


@dataclass(frozen=True)
class Model:
    """`kind` is one of:

    history  Rows that were loaded and are kept for good. Its SQL, if any, reads a presented source.
    window   A table in which only the dates from `@start_date` to `@end_date` are replaced.
    table    Rebuilt whole when an input changed.
    view     Holds nothing.
    inline   Pasted as a CTE into the models that name it.

    A row dated D may depend on input rows from D - `lookback_days` to D + `lookahead_days`.
    """

    name: str
    sql: str
    kind: Kind = "table"
    description: str = ""
    columns: tuple[Column, ...] = ()
    partition_by: str | None = None
    cluster_by: tuple[str, ...] = ()
    lookback_days: int = 0
    lookahead_days: int = 0
    require_partition_filter: bool = False
    # An inline model of `day` and `held_bytes`: long values that this one holds in memory. Its slices are
    # cut to fit them, however thin, so its margins must be cheap to read.
    weighed_by: str | None = None
    # For an inline model with wide rows, of which most readers want a few columns.
    streamed: bool = False
    # Quick to work out and slow to write. BigQuery stores it all the same, since it bills each reader.
    view_in_duckdb: bool = False
    # By column. DuckDB builds a dictionary of any text, which is wasted on ids and on query text.
    duckdb_compression: Mapping[str, Literal["uncompressed", "zstd"]] = field(default_factory=dict)
    by_user: bool = False


@cache
def load_models(folder: Path) -> Mapping[str, Model]:
    """Martlet's own models below a folder.

    Under `columns`, each is `name: TYPE. Description`. A bare `name:` takes both from the folder's
    `columns.yml`, and `columns: other_model` takes that model's list.
    """
    configs = {
        path.stem: (path, yaml.load(path.read_bytes(), yaml.CSafeLoader)) for path in folder.rglob("*.yml")
    }
    _, shared = configs.pop("columns", (None, {}))
    models = {}
    for name, (path, config) in sorted(configs.items()):
        listed = config.get("columns", {})
        columns = []
        for column, text in (configs[listed][1]["columns"] if isinstance(listed, str) else listed).items():
            kind, description = (text or shared[column]).split(". ", 1)
            columns.append(Column(column, parse_type(kind), description))
        sql = path.with_suffix(".sql")
        settled = {"columns": tuple(columns), "cluster_by": tuple(config.get("cluster_by", ()))}
        models[name] = Model(name, sql.read_text("utf-8").strip() if sql.exists() else "", **config | settled)
    return models


def as_in_duckdb(models: Mapping[str, Model]) -> dict[str, Model]:
    return {name: replace(m, kind="view") if m.view_in_duckdb else m for name, m in models.items()}
