"""Engines for which no dbt adapter is installed, behind the interface that profiling uses."""

import fcntl
import json
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

from martlet.core.errors import WarehouseError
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
        """import fakesnow, snowflake.connector
faked = fakesnow.patch()
faked.__enter__()
connection = snowflake.connector.connect(database="db", schema="public")
run = lambda sql: connection.cursor().execute(sql).fetchall()""",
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
