"""The files that the shop's dbt project left behind, of the two builds a day that run every model.

In the last build, ad spend arrives late and with its `day` as text, so attribution loses half its rows.
"""

import hashlib
import random
from datetime import date, datetime, timedelta
from pathlib import Path
from typing import Any

import msgspec

from martlet.core.files import write_text
from martlet.demo.company import CALENDAR, DBT_PACKAGE, GIB, LAST_DAY, PROJECT, TABLES, ShopTable, model_sql
from martlet.demo.dbt_jobs import Step, invocation_id, run_start, steps

SETTINGS = """
observe:
  sources: [dbt]
"""
Json = dict[str, Any]

_RUNS = (0, 6)
_EXPOSURES = {
    "revenue_dashboard": ("dashboard", "Finance", ("marts.fct_orders", "marts.dim_products")),
    "marketing_dashboard": ("dashboard", "Growth", ("marts.attribution", "marts.fct_sessions")),
    "crm_sync": ("application", "Growth", ("marts.dim_customers",)),
    "annual_report": ("analysis", "Finance", ("marts.board_figures",)),
}
# Mean and standard deviation.
_AMOUNTS = {"amount": (64, 41), "revenue": (61, 39), "lifetime_value": (410, 520), "price": (22, 14)}
_COUNTS = {"pages": (4.2, 3.1), "visitors": (38, 55), "quantity": (1.4, 0.9)}
_CHOICES = {"country": 41, "channel": 9, "campaign": 120, "category": 24, "name": 35, "step": 6, "reason": 12}


def write_dbt(folder: Path) -> None:
    for day in CALENDAR:
        project = _project(day)
        for run in _RUNS:
            place = folder / "dbt" / f"{day}-{run:02d}"
            for name, content in _Run(day, run).files(project).items():
                write_text(place / f"{name}.json", msgspec.json.encode(content).decode())
    # `dbt source freshness` ran just before the last build.
    write_text(folder / "dbt" / "freshness" / "sources.json", msgspec.json.encode(_freshness()).decode())


def _depends_on(names: tuple[str, ...]) -> Json:
    return {"nodes": [TABLES[name].node_id for name in names]}


def _project(day: date) -> Json:
    nodes: Json = {}
    sources: Json = {}
    for table in TABLES.values():
        schema, key = table.name.split(".")[0], table.key
        common = {
            "name": table.model,
            "package_name": DBT_PACKAGE,
            "database": PROJECT,
            "schema": schema,
            "relation_name": ".".join(f"`{part}`" for part in table.full_name.split(".")),
            "description": f"The shop's {table.model.split('_', 1)[-1].replace('_', ' ')}.",
            "columns": {key: {"name": key, "description": "Never empty."}},
        }
        if not table.parents:
            own = {"resource_type": "source", "source_name": schema, "loader": "Fivetran"}
            sources[table.node_id] = common | own | {"original_file_path": "models/sources.yml"}
            continue
        nodes[table.node_id] = common | {
            "resource_type": "model",
            "original_file_path": f"models/{schema}/{table.model}.sql",
            "checksum": {
                "name": "sha256",
                "checksum": hashlib.sha256(model_sql(table, day).encode()).hexdigest(),
            },
            "config": {"materialized": table.materialized},
            "depends_on": _depends_on(table.parents),
        }
        nodes[table.test_id] = {
            "resource_type": "test",
            "name": f"not_null_{table.model}_{key}",
            "package_name": DBT_PACKAGE,
            "original_file_path": f"models/{schema}/schema.yml",
            "config": {"materialized": "test"},
            "test_metadata": {"name": "not_null", "kwargs": {"column_name": key}},
            "attached_node": table.node_id,
            "depends_on": _depends_on((table.name,)),
        }
    exposures = {
        f"exposure.{DBT_PACKAGE}.{name}": {
            "resource_type": "exposure",
            "name": name,
            "package_name": DBT_PACKAGE,
            "original_file_path": "models/exposures.yml",
            "type": kind,
            "owner": {"name": team},
            "depends_on": _depends_on(parents),
        }
        for name, (kind, team, parents) in _EXPOSURES.items()
    }
    return {"nodes": nodes, "sources": sources, "exposures": exposures}


def _metadata(kind: str, invocation: str, at: datetime) -> Json:
    version = {"dbt_schema_version": f"https://schemas.getdbt.com/dbt/{kind}.json"} if kind else {}
    return version | {
        "dbt_version": "1.10.2",
        "generated_at": f"{at.isoformat()}Z",
        "invocation_id": invocation,
    }


def _freshness() -> Json:
    at = run_start(LAST_DAY, _RUNS[-1]) - timedelta(minutes=5)
    results = []
    for table in (table for table in TABLES.values() if not table.parents):
        age = timedelta(hours=30.2 if table.model == "ad_spend" else 0.2)
        results.append(
            {
                "unique_id": table.node_id,
                "status": "warn" if age.days else "pass",
                "max_loaded_at": at - age,
                "snapshotted_at": at,
                "max_loaded_at_time_ago_in_s": age.total_seconds(),
                "criteria": {"warn_after": {"count": 24, "period": "hour"}},
            }
        )
    return {"metadata": _metadata("sources/v3", invocation_id(LAST_DAY, 99), at), "results": results}


class _Run:
    def __init__(self, day: date, run: int) -> None:
        self._id, self._start, self._steps = (
            invocation_id(day, run),
            run_start(day, run),
            list(steps(day, run)),
        )
        self._random = random.Random(self._id)
        self._growth = 1 + ((day - LAST_DAY).days + run / 12) / 600
        self._is_last = (day, run) == (LAST_DAY, _RUNS[-1])
        self._end = self._start + timedelta(seconds=sum(step.job.seconds for step in self._steps))

    def files(self, project: Json) -> dict[str, Json]:
        tables = {t.node_id: self._profiled(t) for t in TABLES.values() if t.materialized != "view"}
        results = [self._result(step, tables) for step in self._steps]
        about = {"project_name": DBT_PACKAGE, "adapter_type": "bigquery"}
        return {
            "manifest": {"metadata": _metadata("manifest/v12", self._id, self._start) | about, **project},
            "run_results": {
                "metadata": _metadata("run-results/v6", self._id, self._end),
                "results": results,
                "elapsed_time": (self._end - self._start).total_seconds(),
                "args": {"which": "build", "profile": "shop", "target": "prod", "threads": 1},
            },
            "martlet_profile": {"metadata": _metadata("", self._id, self._end), "tables": tables},
        }

    def _result(self, step: Step, tables: Json) -> Json:
        job, table = step.job, step.table
        response: Json = {
            "bytes_processed": job.processed_bytes,
            "bytes_billed": job.billed_bytes,
            "job_id": job.job_id,
        }
        if step.node_id == table.node_id:
            code = {"view": "CREATE VIEW", "incremental": "SCRIPT", "table": "CREATE TABLE"}[
                table.materialized
            ]
            response["code"] = code
            outcome: Json = {"status": "success", "message": code}
        else:
            failures = tables[table.node_id]["columns"][0]["row_null"] if table.node_id in tables else 0
            message = f"Got {failures} results, configured to fail if != 0" if failures else None
            outcome = {"status": "fail" if failures else "pass", "failures": failures, "message": message}
        ended = job.start + timedelta(seconds=job.seconds)
        return outcome | {
            "unique_id": step.node_id,
            "thread_id": "Thread-1",
            "execution_time": job.seconds,
            "adapter_response": response,
            "timing": [
                {"name": "compile", "started_at": job.start, "completed_at": job.start},
                {"name": "execute", "started_at": job.start, "completed_at": ended},
            ],
        }

    def _profiled(self, table: ShopTable) -> Json:
        is_broken = self._is_last and table.model == "attribution"
        rows = min(table.columns.values()) * GIB / 8 * self._growth * self._random.gauss(1, 0.002)
        count = int(rows * (0.48 if is_broken else 1))
        columns: list[Json] = [{"name": name, "data_type": self._type(name)} for name in table.columns]
        if table.parents:
            columns = [column | self._figures(column, count, n == 0) for n, column in enumerate(columns)]
        if is_broken:
            columns[0]["row_null"] = 1204
        counted = {"total_rowcount": count, "rowcount_source": "query"}
        return {"table_name": table.full_name, "columns": columns} | counted

    def _type(self, name: str) -> str:
        if name == "day":
            return "STRING" if self._is_last else "DATE"
        if name in _AMOUNTS or name == "spend":
            return "NUMERIC"
        if name.endswith("_id") or name in _COUNTS:
            return "INT64"
        return "TIMESTAMP" if name.endswith("_at") else "STRING"

    def _figures(self, column: Json, rows: int, is_key: bool) -> Json:
        name = column["name"]
        nulls = int(rows * self._random.gauss(0.03, 0.001)) if name in ("country", "campaign") else 0
        figures: Json = {"row_null": nulls, "row_distinct": _CHOICES.get(name, rows if is_key else rows // 6)}
        if name in _AMOUNTS or name in _COUNTS:
            mean, stdev = (_AMOUNTS | _COUNTS)[name]
            mean *= self._random.gauss(1, 0.004)
            figures |= {"row_min": 1, "row_max": 60 * stdev, "row_distinct": int(60 * stdev)}
            figures |= {"row_avg": mean, "row_sum": mean * rows, "row_stdev": stdev}
        elif name.endswith("_id"):
            top = figures["row_distinct"]
            figures |= {"row_min": 1, "row_max": top, "row_avg": top / 2, "row_sum": top / 2 * rows}
            figures["row_stdev"] = top / 12**0.5
        return figures
