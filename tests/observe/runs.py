"""Writes small dbt artifacts in the form that dbt gives them."""

import json
from datetime import datetime, timedelta

START = datetime(2026, 3, 2, 6)


def model(name, *parents, **more):
    return {
        "unique_id": f"model.shop.{name}",
        "resource_type": "model",
        "name": name,
        "package_name": "shop",
        "database": "db",
        "schema": "main",
        "original_file_path": f"models/{name}.sql",
        "checksum": {"name": "sha256", "checksum": "abc"},
        "config": {"materialized": "table"},
        "depends_on": {"nodes": [p if "." in p else f"model.shop.{p}" for p in parents]},
    } | more


def source(name, **more):
    own = {"unique_id": f"source.shop.raw.{name}", "resource_type": "source", "source_name": "raw"}
    return model(name, **own, config={}) | more


def data_test(name, *parents, **more):
    return model(name, *parents, unique_id=f"test.shop.{name}.1f", resource_type="test", **more)


def result(node, status="success", seconds=1.0, **more):
    return {"unique_id": node["unique_id"], "status": status, "execution_time": seconds, "timing": []} | more


def table(name, columns, rows=None):
    """`columns` maps a name to its type, or to its type and figures."""
    listed = [
        {"name": column} | ({"data_type": kind} if isinstance(kind, str) else kind)
        for column, kind in columns.items()
    ]
    return {
        f"model.shop.{name}": {"table_name": f"db.main.{name}", "columns": listed, "total_rowcount": rows}
    }


def catalog_of(tables):
    return {
        node_id: {
            "metadata": dict(
                zip(("database", "schema", "name"), found["table_name"].split("."), strict=True)
            ),
            "columns": {
                c["name"]: {"name": c["name"], "type": c["data_type"], "index": n}
                for n, c in enumerate(found["columns"], 1)
            },
            "stats": {
                "num_rows": {"value": found["total_rowcount"] or 0, "include": bool(found["total_rowcount"])}
            },
        }
        for node_id, found in tables.items()
    }


def write_run(
    folder,
    day,
    nodes,
    results=None,
    *,
    profile=None,
    catalog=None,
    freshness=None,
    project="shop",
    adapter="duckdb",
    **args,
):
    """One invocation, `run-DAY`, in a folder of its own."""
    place = folder / "runs" / f"{day:07.3f}"
    place.mkdir(parents=True, exist_ok=True)
    metadata = {
        "dbt_version": "1.11.0",
        "generated_at": (START + timedelta(day)).isoformat() + "Z",
        "invocation_id": f"run-{day}",
        "project_name": project,
        "adapter_type": adapter,
    }
    groups = {
        name: {} for name in ("nodes", "sources", "exposures", "functions", "metrics", "semantic_models")
    }
    for node in nodes:
        groups.get(node["resource_type"] + "s", groups["nodes"])[node["unique_id"]] = node
    if results is None:
        results = [result(node) for node in nodes if node["resource_type"] == "model"]
    files = {
        "manifest": groups,
        "run_results": not freshness
        and {"results": results, "elapsed_time": 0, "args": {"which": "build"} | args},
        "martlet_profile": profile and {"tables": profile},
        "catalog": catalog and {"nodes": catalog_of(catalog)},
        "sources": freshness and {"results": freshness},
    }
    for name, content in files.items():
        if content:
            (place / f"{name}.json").write_text(json.dumps({"metadata": metadata} | content))
    return place
