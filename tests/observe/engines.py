"""Engines for which no dbt adapter is installed, behind the interface that profiling uses."""

import fcntl
import json
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

from martlet.core.errors import WarehouseError
from martlet.observe.profiling.profiler import profile_tables
from martlet.observe.settings import ObserveSettings
from martlet.observe.target.connection import Answer, Connection
from tests.rig.mariadb import mariadb_server

_ENVIRONMENTS = Path(__file__).parents[2] / ".cache" / "engines"
_SERVE = """
import json, os, sys
channel = os.fdopen(os.dup(1), "w")
os.dup2(2, 1)
{}
for line in sys.stdin:
    try:
        answer = dict(rows=[list(row) for row in run(json.loads(line))])
    except Exception as error:
        answer = dict(error=str(error))
    print(json.dumps(answer, default=float), file=channel, flush=True)
"""
_PYTHON_ENGINES = {
    "snowflake": (
        ["fakesnow"],
        """import fakesnow, re, snowflake.connector
faked = fakesnow.patch()
faked.__enter__()
connection = snowflake.connector.connect(database="db", schema="public")
# fakesnow has no tags, so a table that stays empty stands in for their function.
connection.cursor().execute(
    "CREATE TABLE tags (column_name TEXT, tag_database TEXT, tag_schema TEXT, tag_name TEXT)"
)
untagged = lambda sql: re.sub(r"TABLE[(][^(]+TAG_REFERENCES_ALL_COLUMNS[^)]+[)]{2}", "db.public.tags", sql)
run = lambda sql: connection.cursor().execute(untagged(sql)).fetchall()""",
    ),
    "spark": (
        ["pyspark"],
        """os.environ.update(SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable)
from pyspark.sql import SparkSession
options = {"spark.ui.enabled": "false", "spark.sql.shuffle.partitions": "1", "spark.driver.host": "127.0.0.1"}
spark = SparkSession.builder.master("local[1]").config(map=options).getOrCreate()
run = lambda sql: spark.sql(sql).collect()""",
    ),
}


class Direct(Connection):
    """`run` gives a statement's rows, or raises."""

    def __init__(self, kind, run):
        self.type, self._run, self.statements = kind, run, []

    def read(self, selects):
        return [self._attempt(select.sql) for select in selects]

    def write(self, statements):
        for sql in statements:
            if error := self._attempt(sql).error:
                raise WarehouseError(error)

    def _attempt(self, sql):
        self.statements.append(sql)
        try:
            return Answer(self._run(sql))
        except Exception as error:
            return Answer(error=str(error))


def profiled(connection, wanted, others=(), **settings):
    """`others` are the project's further nodes, by id."""
    nodes = {item.node_id: item.node for item in wanted} | dict(others)
    return profile_tables(connection, wanted, nodes, ObserveSettings(**settings))


def _environment(name, *commands):
    folder = _ENVIRONMENTS / name
    _ENVIRONMENTS.mkdir(parents=True, exist_ok=True)
    with (_ENVIRONMENTS / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        for command in () if (folder / "ready").exists() else commands:
            subprocess.run([word.format(folder) for word in command], check=True)
        (folder / "ready").touch()
    return folder


@contextmanager
def engine(kind):
    if kind in _PYTHON_ENGINES:
        with _in_its_own_python(kind) as run:
            yield Direct(kind, run)
        return
    create = ["micromamba", "create", "-q", "-y", "-p", "{}", "-c", "conda-forge", "mysql-server"]
    with mariadb_server(_environment(kind, create) / "bin/mysqld" if kind == "mysql" else None) as connection:

        def run(sql):
            with connection.cursor() as cursor:
                cursor.execute(sql)
                return cursor.fetchall()

        yield Direct(kind, run)


@contextmanager
def _in_its_own_python(kind):
    packages, start = _PYTHON_ENGINES[kind]
    folder = _environment(
        kind, [sys.executable, "-m", "venv", "{}"], ["{}/bin/pip", "install", "-q", *packages]
    )
    command, pipe = [folder / "bin/python", "-c", _SERVE.format(start)], subprocess.PIPE
    with (
        tempfile.TemporaryDirectory() as scratch,
        subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True, cwd=scratch) as process,
    ):

        def run(sql):
            print(json.dumps(sql), file=process.stdin, flush=True)
            answer = json.loads(process.stdout.readline())
            if "error" in answer:
                raise RuntimeError(answer["error"])
            return answer["rows"]

        yield run
