"""What each run of dbt would do anew, done once in the process that `forked` forks from."""

import gc
from importlib import import_module

from dbt.artifacts.resources import ModelConfig
from dbt.contracts import project
from dbt.contracts.graph.nodes import ModelNode

for name in ("cli.main", "task.build", "adapters.duckdb", "adapters.postgres"):
    import_module(f"dbt.{name}")
for kind in (project.ProjectFlags, project.Project, project.Configuration, ModelConfig, ModelNode):
    kind.json_schema()
gc.disable()
