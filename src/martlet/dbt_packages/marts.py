"""Exports a mart as dbt models, each with its SQL for BigQuery and for DuckDB."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from pathlib import Path
from typing import Any

from martlet.core.dates import ALL_TIME
from martlet.core.errors import InputError
from martlet.core.types import Column, Type
from martlet.dbt_packages import jinja
from martlet.dbt_packages.package import NOTICE, Files, as_yaml
from martlet.runner.mart import Mart
from martlet.runner.model import Model
from martlet.warehouse.bigquery.dialect import LASTING, BigQueryDialect
from martlet.warehouse.dialect import Dialect
from martlet.warehouse.duck.dialect import DuckDialect
from martlet.warehouse.query import Query, Subquery, TableName

BIGQUERY, DUCKDB = BigQueryDialect(""), DuckDialect()
_Statement = Callable[[Dialect, Mapping[str, TableName], Mapping[str, object]], str]
_LAYOUT = (
    "kind",
    "partition_by",
    "cluster_by",
    "require_partition_filter",
    "lookback_days",
    "lookahead_days",
)
_LEDGER = tuple(
    Column(name, Type(kind), description)
    for name, kind, description in (
        ("model_name", "STRING", "The model that was built."),
        ("version", "INT64", "Goes up with each build of the model."),
        ("fingerprint", "STRING", "Hash of the SQL that built it."),
        ("first_day", "DATE", "First day that the build changed."),
        ("last_day", "DATE", "Last day that the build changed."),
        ("seen", "STRING", "JSON: the versions of its inputs, or the states of the sources that it read."),
    )
)


def source_of(name: str, project: str | None, dataset: str, table: Mapping[str, Any]) -> dict[str, Any]:
    """In DuckDB a dataset is a schema of the target's database, whatever its project."""
    own = f"{jinja.string(project)} if target.type == 'bigquery' else " if project else ""
    return {
        "name": name,
        "database": f"{{{{ {own}target.database }}}}",
        "schema": dataset,
        "tables": [dict(table)],
    }


def check_names(*names: str | None) -> None:
    """dbt quotes a name without escaping it."""
    for name in filter(None, names):
        if not all(character.isalnum() or character in "_-.:*" for character in name):
            raise InputError(f'"{name}" is no name of a project, dataset or table. Mend that source.')


@dataclass
class Export:
    """`marts` has the mart for each dialect. `folder_of` places a model below `models/`."""

    package: str
    marts: Mapping[Dialect, Mart]
    folder_of: Callable[[str], str]
    holes: jinja.Holes = field(default_factory=jinja.Holes)
    _dates: dict[str, date] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.mart = self.marts[BIGQUERY]
        self.history = next(model for model in self.mart.models.values() if model.kind == "history")
        self.ledger = Model(
            f"{self.package}_ledger", "", description="Which days each build changed.", columns=_LEDGER
        )
        self.params: dict[str, object] = {
            name: self.day(f"{self.package}.bound({end})")
            for end, name in enumerate(("start_date", "end_date"))
        }

    def day(self, expression: str) -> date:
        """A stand-in for a date. No string holds it, because a string's quotes are escaped."""
        stand_in = self._dates.setdefault(expression, date.fromordinal(len(self._dates) + 1))
        self.holes.add(expression, BIGQUERY.literal(stand_in))
        return stand_in

    def table(self, expression: str) -> TableName:
        name = TableName(None, self.holes.add(expression))
        for dialect in self.marts:
            self.holes.add(expression, dialect.table(name))
        return name

    def ref(self, name: str) -> str:
        return f"ref('{self.package}', '{name}')"

    def query(
        self,
        dialect: Dialect,
        sql: str,
        params: Mapping[str, object] | None = None,
        tables: Mapping[str, TableName | Subquery] | None = None,
    ) -> Query:
        mart = self.marts[dialect]
        query = mart.query(sql, {**self.params, **(params or {})})
        refs = {name: self.table(self.ref(name)) for name in query.tables}
        return Query(query.sql, query.params, {**refs, **(tables or {})}, query.streamed)

    def either(self, write: Callable[[Dialect], str]) -> str:
        """A template that gives what `write` does for the target's dialect."""
        bigquery, duckdb = (self.holes.template(write(dialect)) for dialect in (BIGQUERY, DUCKDB))
        return f"{{% if target.type == 'bigquery' -%}}\n{bigquery}\n{{%- else -%}}\n{duckdb}\n{{%- endif %}}"

    def history_macros(
        self,
        read: Callable[[Dialect], Sequence[Query]],
        faults: str,
        merge: Sequence[_Statement],
        complete: Sequence[_Statement] = (),
    ) -> str:
        """`read` gives the rows of each source for `parts`. The others name `history` and `staged`.

        `complete` adds rows to `staged`, before its first and last day are known.
        """
        tables = {name: self.table(name) for name in ("history", "staged")}
        params = {name: self.day(name) for name in ("first_day", "last_day")}
        columns = self.history.columns

        def rows(dialect: Dialect) -> str:
            return "\nUNION ALL\n".join(_typed(dialect, columns, dialect.select(q)) for q in read(dialect))

        def listed(writers: Sequence[_Statement]) -> str:
            texts = [self.either(lambda d: write(d, tables, params)) for write in writers]  # noqa: B023
            blocks = [f"{{% set statement_{n} %}}\n{text}\n{{% endset %}}" for n, text in enumerate(texts)]
            names = ", ".join(f"statement_{n}" for n in range(len(texts)))
            return "\n".join([*blocks, f"{{{{ return([{names}]) }}}}"])

        return (
            jinja.macro("history_sql(parts)", self.either(rows))
            + jinja.macro("no_history()", self.either(lambda dialect: _no_rows(dialect, columns)))
            + jinja.macro("faults_sql(staged)", self.either(lambda d: d.select(Query(faults, {}, tables))))
            + jinja.macro("complete_sql(staged)", listed(complete))
            + jinja.macro("merge_sql(history, staged, first_day, last_day)", listed(merge))
        )

    def files(self, tests: Mapping[str, Mapping[str, Sequence[str]]]) -> Files:
        """The models, their descriptions and what the materialization must know. `tests` is by column."""
        files = {}
        stored = [self.ledger, *(self.mart.models[name] for name in self.mart.inputs)]
        for model in stored:
            folder = self.folder_of(self.history.name if model is self.ledger else model.name)
            files[f"models/{folder}/{model.name}.sql"] = self._model_file(model)
        described = [_described(model, tests.get(model.name, {})) for model in stored]
        files["models/models.yml"] = as_yaml({"version": 2, "models": described})
        bigquery, duckdb = (jinja.value(self._layouts(mart)) for mart in self.marts.values())
        files["macros/layout.sql"] = (
            jinja.returning("layout(name)", f"({bigquery} if target.type == 'bigquery' else {duckdb})[name]")
            + jinja.returning("all_days()", jinja.value([ALL_TIME.start, ALL_TIME.end]))
            + jinja.returning("lasting()", jinja.value(LASTING))
        )
        return files

    def _layouts(self, mart: Mart) -> dict[str, Any]:
        return {self.ledger.name: {"kind": "ledger"}} | {
            name: {"inputs": inputs, **{key: getattr(mart.models[name], key) for key in _LAYOUT}}
            for name, inputs in mart.inputs.items()
        }

    def _model_file(self, model: Model) -> str:
        config = f"materialized='{self.package}_model'"
        lines = [f"{{# {NOTICE} #}}", f"{{{{ config({config}) }}}}{{{{ {self.package}.check_target() }}}}"]
        if model is self.ledger:
            return "\n".join([*lines, self.either(lambda dialect: _no_rows(dialect, _LEDGER)), ""])
        lines.append(f"{{% do {self.ref(self.ledger.name)} %}}")
        if model.kind == "history":
            return "\n".join([*lines, f"{{{{ {self.package}.history_sql(none) }}}}", ""])

        def select(dialect: Dialect) -> str:
            try:
                query = replace(self.query(dialect, model.sql), by_user=model.by_user)
                return _typed(dialect, model.columns, dialect.select(query))
            except InputError as error:
                # A user's own model may need BigQuery.
                return f"SELECT error({dialect.string(f'{model.name}.sql: {error}')})"

        return "\n".join([*lines, self.either(select), ""])


def folders_in(models: Path) -> dict[str, str]:
    return {path.stem: path.parent.name for path in models.rglob("*.yml")}


def _typed(dialect: Dialect, columns: Sequence[Column], sql: str) -> str:
    """DuckDB's sums are wider than the declared types. BigQuery's types are as declared."""
    if not columns:
        return sql
    listed = [
        name if dialect is BIGQUERY else f"CAST({name} AS {dialect.type(column.type)}) AS {name}"
        for column in columns
        for name in [dialect.identifier(column.name)]
    ]
    return f"SELECT {', '.join(listed)} FROM (\n{sql}\n)"


def _no_rows(dialect: Dialect, columns: Sequence[Column]) -> str:
    listed = ", ".join(f"{dialect.literal(None, c.type)} AS {dialect.identifier(c.name)}" for c in columns)
    return f"SELECT {listed} FROM (SELECT 1 AS one) WHERE FALSE"


def _described(model: Model, tests: Mapping[str, Sequence[str]]) -> dict[str, Any]:
    columns = [
        {"name": column.name, "data_type": str(column.type), "description": jinja.escaped(column.description)}
        | ({"data_tests": list(tests[column.name])} if column.name in tests else {})
        for column in model.columns
    ]
    return {"name": model.name, "description": jinja.escaped(model.description), "columns": columns}
