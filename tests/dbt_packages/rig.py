"""A dbt project on disk, and real dbt to run it."""

import json
import os
import subprocess
from contextlib import closing

import duckdb
import psycopg2

from martlet import Project
from tests.rig.agreement import comparable
from tests.rig.dbt import DBT, warm_dbt

DUCKDB = {"type": "duckdb", "path": "shop.duckdb", "schema": "shop", "threads": 2}
# A GA4 row names the file or table that it is from.
_ROWS = "SELECT COLUMNS(lambda name: name NOT IN ('source_name', 'source_modified_at')) FROM {}"


class Shop:
    def __init__(self, folder, files=None, outputs=None, **config):
        self.folder, self.config = folder, {"name": "shop", "profile": "shop"}
        self.server = None
        outputs = outputs or {"prod": DUCKDB, "dev": DUCKDB | {"schema": "mine"}}
        self.write({"profiles.yml": {"shop": {"target": "prod", "outputs": outputs}}, **(files or {})})
        self.configure(**config)

    def write(self, files):
        for name, content in files.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_text(content if isinstance(content, str) else json.dumps(content))

    def configure(self, **config):
        self.config |= config
        self.write({"dbt_project.yml": self.config})

    def sync(self, *packages, **options):
        """And what `dbt deps` does with local packages, without its seconds."""
        project = Project(self.folder, settings={"observe": {"dbt": list(warm_dbt())}})
        result = project.dbt.sync(packages, **options)
        (self.folder / "dbt_packages").mkdir(exist_ok=True)
        for name in result.packages:
            if not (link := self.folder / "dbt_packages" / name).exists():
                link.symlink_to(self.folder / "martlet_packages" / name)
        return result

    def dbt(self, *arguments, code=0, anew=False, **environ):
        command = [*([DBT] if anew else warm_dbt()), *arguments, "--no-use-colors"]
        done = subprocess.run(
            command, cwd=self.folder, env=os.environ | environ, capture_output=True, text=True
        )
        said = done.stdout + done.stderr
        assert done.returncode == code, said[-6000:]
        return said

    def artifact(self, name):
        return json.loads((self.folder / "target" / f"{name}.json").read_text())

    def on_postgres(self, server):
        self.server = server

    def sql(self, *statements):
        if self.server:
            with (
                closing(psycopg2.connect(**self.server)) as connection,
                connection,
                connection.cursor() as cursor,
            ):
                cursor.execute(";".join(statements))
                return cursor.description and cursor.fetchall()
        with closing(duckdb.connect(self.folder / "shop.duckdb")) as connection:
            connection.execute("SET TimeZone = 'UTC'")
            return [connection.execute(statement).fetchall() for statement in statements][-1]

    def assert_same_rows(self, project, mart, schemas):
        """Each derived model has the columns, types and rows of Martlet's own build."""
        listed = self.sql("SELECT table_name, table_schema FROM information_schema.tables")
        places = {name: schema for name, schema in listed if schema in schemas}
        with closing(duckdb.connect(self.folder / "shop.duckdb")) as ours, project.workspace.open() as own:
            for name in [name for name in mart.inputs if mart.models[name].kind != "history"]:
                for query in ("SELECT column_name, column_type FROM (DESCRIBE {})", _ROWS):
                    built = ours.execute(query.format(f"shop.{places[name]}.{name}")).fetchall()
                    wanted = own.native_rows(query.format(f"{mart.schema}.{name}")).tuples
                    assert comparable(built) == comparable(wanted), name
