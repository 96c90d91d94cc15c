"""A capability's models, bound to a schema and to the values of their parameters."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from graphlib import CycleError, TopologicalSorter

from martlet.core.dates import ALL_TIME, Window
from martlet.core.errors import InputError, did_you_mean
from martlet.runner.model import Model
from martlet.warehouse.googlesql import bare_names, parameters, with_ctes
from martlet.warehouse.query import Query, Subquery, Table, TableName


def window_params(window: Window) -> dict[str, object]:
    return {"start_date": window.start, "end_date": window.end}


@dataclass(frozen=True)
class Mart:
    schema: str
    models: Mapping[str, Model]
    params: Mapping[str, object] = field(default_factory=dict)

    def table(self, name: str) -> Table:
        model = self.models[name]
        return Table(
            TableName(self.schema, name),
            model.columns,
            model.description,
            model.partition_by,
            model.cluster_by,
            model.require_partition_filter,
            duckdb_compression=model.duckdb_compression,
        )

    def query(
        self,
        sql: str,
        params: Mapping[str, object] | None = None,
        tables: Mapping[str, TableName | Subquery] | None = None,
    ) -> Query:
        """Any GoogleSQL in which the mart's models and parameters can be named."""
        sql = self.expanded(sql)
        stored = {name: TableName(self.schema, name) for name in bare_names(sql) if name in self.models}
        values = {**self.params, **(params or {})}
        if unknown := sorted(parameters(sql) - set(values)):
            raise InputError(f"There is no parameter @{unknown[0]}.{did_you_mean(unknown[0], values)}")
        streamed = frozenset(name for name, model in self.models.items() if model.streamed)
        return Query(sql, values, {**stored, **(tables or {})}, streamed)

    def model_query(self, name: str, window: Window = ALL_TIME) -> Query:
        model = self.models[name]
        return replace(self.query(model.sql, window_params(window)), by_user=model.by_user)

    def expanded(self, sql: str) -> str:
        """With the inline models that it needs as CTEs."""
        ctes: dict[str, str] = {}

        def gather(text: str) -> None:
            for name in sorted(bare_names(text)):
                if name not in ctes and name in self.models and self.models[name].kind == "inline":
                    gather(self.models[name].sql)
                    ctes[name] = self.models[name].sql

        gather(sql)
        return with_ctes(sql, ctes)

    @cached_property
    def inputs(self) -> dict[str, list[str]]:
        """For each stored model, the stored models that it reads; inputs come first."""
        graph = {
            name: []
            if model.kind == "history"
            else sorted(bare_names(self.expanded(model.sql)) & self.models.keys())
            for name, model in self.models.items()
            if model.kind != "inline"
        }
        try:
            return {name: graph[name] for name in TopologicalSorter(graph).static_order()}
        except CycleError as error:
            raise InputError(f"These models read each other: {' -> '.join(error.args[1])}.") from None

    def fingerprint(self, name: str) -> str:
        """Changes with the model's text, its storage and the settings that it uses."""
        sql = self.expanded(self.models[name].sql)
        used = [(key, self.params.get(key)) for key in sorted(parameters(sql))]
        return hashlib.sha256(repr((sql, self.models[name], used)).encode()).hexdigest()[:16]
