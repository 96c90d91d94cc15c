"""Lowered SQL that is kept between runs is the SQL that lowering would give."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import martlet

_ASK = """
import sys
from martlet.warehouse.duck.engine import DuckDB
from martlet.warehouse.query import Query
from martlet.warehouse.settings import DuckDBSettings
sql = "SELECT TRIM(@text) AS text FROM UNNEST([1, 2]) AS n WHERE n > 1"
rows = DuckDB(DuckDBSettings()).rows(Query(sql, {"text": sys.argv[1]}, by_user="by_user" in sys.argv))
print(rows.tuples, "sqlglot" in sys.modules)
"""


@pytest.fixture
def installed(tmp_path):
    """A copy of the package, with the folder in which it keeps SQL."""
    left_out = shutil.ignore_patterns("__pycache__", "*.sql", "*.yml")
    shutil.copytree(Path(martlet.__file__).parent, tmp_path / "martlet", ignore=left_out)
    return tmp_path / "martlet/warehouse/duck/__pycache__/lowered"


def ask(folder, *arguments, first="", **variables):
    environ = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
    command = [sys.executable, "-c", first + _ASK, *arguments]
    return subprocess.check_output(command, cwd=folder, env=environ | variables, text=True).strip()


def test_it_serves_other_values_until_it_is_damaged_or_the_rules_change(installed, tmp_path):
    assert ask(tmp_path, "\ta ") == "[('a',)] True"
    assert ask(tmp_path, "\tb ") == "[('b',)] False"

    (kept,) = installed.iterdir()
    kept.write_bytes(kept.read_bytes()[:-5])
    assert ask(tmp_path, "\tc ") == "[('c',)] True"

    rules = installed.parents[1] / "lowering.py"
    rules.write_text(rules.read_text().replace("    exp.Trim: _trim,\n", ""))
    assert ask(tmp_path, "\td ") == r"[('\td',)] True"


@pytest.mark.parametrize(
    "first",
    [
        "from martlet.warehouse.duck import lowering; open(lowering.__file__, 'a').write('# upgraded')",
        "import sqlglot; sqlglot.__version__ = '1.0'",
    ],
    ids=["martlet", "sqlglot"],
)
@pytest.mark.slow
def test_a_process_that_outlives_an_upgrade_leaves_the_new_release_none_of_its_sql(
    installed, tmp_path, first
):
    assert ask(tmp_path, " a", first=first) == "[('a',)] True"
    assert ask(tmp_path, " b") == "[('b',)] True"
    assert ask(tmp_path, " c") == "[('c',)] False"


def test_nothing_is_kept_of_a_users_model_or_where_it_may_not_be(installed, tmp_path):
    assert (
        ask(tmp_path, " a", "by_user") == ask(tmp_path, " a", PYTHONDONTWRITEBYTECODE="1") == "[('a',)] True"
    )
    assert not installed.exists()
    installed.write_text("in the way")
    assert ask(tmp_path, " a") == "[('a',)] True"
