"""Profile SQL and the history in the target, on engines that are reached without dbt."""

import random
import re
from datetime import datetime

import duckdb
import pytest
import sqlglot

from martlet.core.errors import WarehouseError
from martlet.core.types import Column, parse_type
from martlet.observe.mart import observe_mart
from martlet.observe.profiling.choice import Wanted
from martlet.observe.recording.artifacts import DeclaredColumn, Dependencies, Node, ProfiledColumn
from martlet.observe.recording.parts import Part
from martlet.observe.settings import ObserveSettings
from martlet.observe.target.archive import Archive
from martlet.observe.target.connection import Answer
from tests.observe.engines import Direct, engine, profiled
from tests.rig import zeta

BIG, GIB = 9 * 10**18, 2**30
MART = observe_mart(ObserveSettings(), "observe")
ROWS = [(0, BIG, "a", True), (1, BIG, "A", False), (1, BIG, None, None)]
GUARDS = {
    "policy_tags": ("ARRAY<STRING>", "pii"),
    "data_policies": ("ARRAY<STRUCT<name STRING>>", {"name": "mask"}),
    "data_governance_tags": ("ARRAY<STRUCT<key STRING, value STRING>>", {"key": "p/class", "value": "pii"}),
}


def wanted(name, database=None, parents=()):
    node = Node(name, "model", database=database, schema="shop", columns={"word": DeclaredColumn()})
    node.depends_on = Dependencies(list(parents))
    return Wanted(name, node, True, None, 5)


def with_figures(tables):
    return {name: [c.name for c in t.columns if c.row_null is not None] for name, t in tables.items()}


def assert_measured(table):
    n, hashed, word, flag = table.columns
    assert (table.total_rowcount, table.note) == (3, None)
    assert (n.row_null, n.row_distinct, n.row_min, n.row_max, n.row_sum) == (0, 2, 0, 1, 2)
    assert (n.row_avg, n.row_stdev) == pytest.approx((2 / 3, (1 / 3) ** 0.5), rel=1e-9)
    assert hashed.row_sum == pytest.approx(2.7e19)
    assert (word.row_null, word.row_distinct, word.row_min) == (1, 2, None)
    assert (flag.row_null, flag.row_distinct, flag.row_avg) == (1, 2, None)


def a_part(size):
    seen = {
        "node_id": "it's \\ é",
        "table_name": "t",
        "observed_at": datetime(2026, 3, 2, 6),
        "total_rowcount": 2**40,
    }
    header = {"command_invocation_id": "run-1", "part": "profile", "run_started_at": datetime(2026, 3, 2)}
    return Part(
        header, {"table_observations": [seen | {"note": random.Random(1).randbytes(size).hex() + "\n'\0"}]}
    )


@pytest.fixture(
    scope="module",
    params=[
        "mariadb",
        *(pytest.param(kind, marks=pytest.mark.slow) for kind in ("mysql", "spark", "snowflake")),
    ],
)
def connection(request):
    with engine(request.param) as opened:
        yield opened


def test_profile(connection):
    values = ", ".join(map(repr, ROWS)).replace("None", "NULL")
    connection.write(
        [
            "CREATE SCHEMA shop",
            "CREATE TABLE shop.orders (n INT, hashed BIGINT, word VARCHAR(9), flag BOOLEAN)",
            f"INSERT INTO shop.orders VALUES {values}",
        ]
    )
    database = "db" if connection.type == "snowflake" else None
    tables, _ = profiled(connection, [wanted("orders", database), wanted("absent", database)])
    assert_measured(tables["orders"])
    assert tables["orders"].columns[2].data_type.lower() in ("varchar(9)", "text(9)")
    assert tables["orders"].columns[2].column_values == (
        "a" if connection.type in ("mariadb", "mysql") else "A,a"
    )
    assert (tables["absent"].total_rowcount, bool(tables["absent"].note)) == (None, True)


def test_history_in_the_target(connection):
    part = a_part(600_000)
    Archive(connection, "shop_observability").push([part], 1000)
    assert max(map(len, connection.statements)) < 600_000
    assert list(Archive(connection, "shop_observability").pull((), MART)) == [part]
    counts = connection._attempt("SELECT node_id, total_rowcount FROM shop_observability.martlet_row_counts")
    assert list(map(tuple, counts.rows)) == [("it's \\ é", 2**40)]


def test_a_wide_table_is_split():
    duck = duckdb.connect()
    columns = ", ".join(f"{n} AS c{n}" for n in range(300))
    duck.execute(f"CREATE SCHEMA shop; CREATE TABLE shop.wide AS SELECT {columns}")
    target = Direct("duckdb", lambda sql: duck.execute(sql).fetchall())
    tables, _ = profiled(target, [wanted("wide", "memory")])
    assert [column.row_max for column in tables["wide"].columns] == list(range(300))
    assert max(sql.count(" AS c") for sql in target.statements) <= 1000


def test_a_cut_upload_is_not_history():
    duck = duckdb.connect()

    def run(sql):
        if cut and sum("INTO" in s and "martlet_history" in s for s in target.statements) > 1:
            raise OSError("connection lost")
        return duck.execute(sql).fetchall()

    target, cut, part = Direct("duckdb", run), True, a_part(100_000)
    with pytest.raises(WarehouseError, match="connection lost"):
        Archive(target, "kept").push([part], 1)
    cut = False
    assert not Archive(target, "kept").uploads
    Archive(target, "kept").push([part], 1)
    assert list(Archive(target, "kept").pull((), MART)) == [part]


class Zeta(Direct):
    """BigQuery's SQL on ZetaSQL. `sizes` has the tables from the oldest, and 0 for an external one.

    A dry run gives the size of the table that the query names, or 0 for a table's count or if `secured`.
    `guarded` maps a field's path to the one of GUARDS that protects it, except in tables named open.
    Unused previews are absent, as in some regions. `views` maps each to the tables that it reads.
    """

    def __init__(self, sizes, dry_runs=True, guarded=(), secured=(), views=()):
        def columns(text):
            return [Column(name, parse_type(kind)) for name, kind in map(str.split, text.split(","))]

        own = columns("n INT64, hashed INT64, word STRING, flag BOOL")
        stored = {name: size for name, size in sizes.items() if "*" not in name}
        guarded, self._views, self.estimated = dict(guarded), dict(views), []
        lists = sorted({"policy_tags", *guarded.values()})
        guards = [Column(name, parse_type(GUARDS[name][0])) for name in lists]

        def guards_of(table, path):
            is_open = table in self._views or table.startswith("open")
            return [[GUARDS[name][1]] * (guarded.get(path) == name and not is_open) for name in lists]

        listed = [
            ("shop", name, c.name, n, str(c.type), "NO", *guards_of(name, c.name))
            for name in stored
            for n, c in enumerate(own[:1] if name.endswith("_old") else own, 1)
        ]
        tables = dict.fromkeys(sizes, (own, ROWS)) | {
            "p.shop.INFORMATION_SCHEMA.COLUMNS": (
                columns(
                    "table_schema STRING, table_name STRING, column_name STRING, ordinal_position INT64,"
                    "data_type STRING, is_hidden STRING"
                )
                + guards,
                [*listed, ("shop", "small", "_PARTITIONTIME", None, "TIMESTAMP", "YES", *guards_of("", ""))],
            ),
            "p.raw.INFORMATION_SCHEMA.COLUMN_FIELD_PATHS": (
                columns("table_name STRING, field_path STRING") + guards,
                [(name, path, *guards_of(name, path)) for name in ("staff", "open") for path in guarded],
            ),
            "__TABLES__": (
                columns(
                    "table_id STRING, row_count INT64, size_bytes INT64, type INT64, creation_time INT64"
                ),
                [
                    (name, 77 if size else 0, size, 2 if name in self._views else 1 if size else 3, n)
                    for n, (name, size) in enumerate(stored.items())
                ],
            ),
        }
        # Under its last name alone, a table gets the implicit alias that it has in BigQuery.
        super().__init__(
            "bigquery", lambda sql: zeta.query(re.sub(r"`p`.`shop`.(?!INFO)", "", sql), tables)[1]
        )
        self._sizes, self._dry_runs = sizes | dict.fromkeys(secured, 0), dry_runs

    def estimate(self, selects):
        def size(sql):
            is_free = "COUNT(*) AS c0 FROM" in sql and named(sql) not in self._views
            return 0 if is_free else self._sizes[named(sql)]

        self.estimated += [select.sql for select in selects]
        return [Answer([[size(select.sql)]]) for select in selects] if self._dry_runs else None

    def references(self, selects):
        names = (named(select.sql) for select in selects)
        read = (self._views.get(name, [f"p.shop.{name}"]) for name in names)
        return [Answer([name.split(".") for name in tables]) for tables in read] if self._dry_runs else None


def named(sql):
    return re.search("`shop`.`(.+?)`", sql)[1]


def counted(name):
    return Wanted(name, Node(name, "source", database="p", schema="shop"), True)


@pytest.mark.parametrize("dry_runs", [True, False])
def test_bigquery_scans_stay_under_the_cap(dry_runs):
    sizes = {"large": 9 * GIB, "small": 2 * GIB, "external": 0}
    bigquery = Zeta(sizes, dry_runs)
    tables, said = profiled(bigquery, [wanted(name, "p") for name in sizes])
    assert_measured(tables["small"])
    assert (tables["large"].total_rowcount, tables["large"].rowcount_source) == (77, "metadata")
    assert (tables["large"].columns[0].row_null, tables["external"].total_rowcount) == (None, None)
    assert not any("`large`" in sql or "`external`" in sql for sql in bigquery.statements)
    assert "4.00 GiB" in said[0] and ": 1. " in said[1] and "metadata" in said[1]
    assert "p.shop.external: Not scanned: BigQuery does not tell" in said[2]


def test_bigquery_column_named_like_its_table():
    tables, _ = profiled(Zeta({"word": GIB}), [wanted("word", "p")])
    assert_measured(tables["word"])
    assert tables["word"].columns[2].column_values == "A,a"


@pytest.mark.parametrize("guard", GUARDS)
def test_bigquery_protected_columns_are_not_read(guard):
    bigquery = Zeta({"staff": GIB}, guarded=dict.fromkeys(("hashed", "word"), guard))
    tables, said = profiled(bigquery, [wanted("staff", "p")])
    n, hashed, word, _ = tables["staff"].columns
    assert (n.row_max, hashed, word) == (
        1,
        ProfiledColumn("hashed", "INT64"),
        ProfiledColumn("word", "STRING"),
    )
    assert "policy tag" in tables["staff"].note and len(said) == 1


def test_bigquery_views_above_protected_columns_are_only_counted():
    views = {
        "plain": ["p.raw.open"],
        "above": ["p.raw.open", "p.raw.staff"],
        "sharded": ["p.raw.sta*"],
        "authorized": ["p.unlisted.open"],
        "cut_short": [f"p.raw.open{n}" for n in range(50)],
    }
    bigquery = Zeta(dict.fromkeys(views, GIB), guarded={"pay.salary": "data_policies"}, views=views)
    source = {"open": Node("open", "source", database="p", schema="raw")}
    tables, said = profiled(bigquery, [wanted(name, "p", source) for name in views], source)
    assert_measured(tables.pop("plain"))
    for table in tables.values():
        assert (table.total_rowcount, table.columns[1]) == (3, ProfiledColumn("hashed", "INT64"))
    assert [sentence.split()[3] for sentence in said[1:]] == ["p.shop.authorized:", "p.shop.cut_short:"]
    assert sum("COLUMN_FIELD_PATHS" in sql for sql in bigquery.statements) == 2


def test_bigquery_copies_of_protected_columns_are_not_read():
    sources = {
        place: Node(place.split(".")[1], "source", database="p", schema=place.split(".")[0])
        for place in ("raw.staff", "raw.sta*", "raw.open", "denied.t", "gone.t")
    }
    copies = dict(zip(("copy", "sharded", "plain", "untold", "deferred"), sources, strict=True))
    bigquery = Zeta(dict.fromkeys(copies, GIB // 2), guarded={"pay.hashed": "policy_tags"})
    run = bigquery._run

    def refuse(sql):
        if "`denied`" in sql or "`gone`" in sql:
            raise LookupError("Access Denied" if "`denied`" in sql else "Not found: Dataset p:gone")
        return run(sql)

    bigquery._run = refuse
    tables, said = profiled(bigquery, [wanted(name, "p", [copies[name]]) for name in copies], sources)
    assert with_figures(tables) == {
        "copy": ["n", "word", "flag"],
        "sharded": ["n", "word", "flag"],
        "plain": ["n", "hashed", "word", "flag"],
        "untold": [],
        "deferred": ["n", "hashed", "word", "flag"],
    }
    assert "p.shop.untold" in said[1] and "p.denied.t: Access Denied" in said[1] and len(said) == 2
    assert sum("COLUMN_FIELD_PATHS" in sql for sql in bigquery.statements) == 3


def test_bigquery_bare_count_is_dry_run_again_only_if_that_can_tell_more():
    bigquery = Zeta({"plain": GIB, "view": GIB, "external": 0}, views={"view": []})
    profiled(bigquery, list(map(counted, ("plain", "view", "external"))))
    assert [named(sql) for sql in bigquery.estimated] == ["plain", "view", "external", "plain"]


@pytest.mark.parametrize(("mask", "measured"), [("pay", ["id"]), ("`pay`", ["id"]), ("unforeseen", [])])
def test_databricks_masks_are_read_from_the_description(mask, measured):
    def run(sql):
        rows = [("id", "int"), ("pay", "int")]
        more = [("", ""), ("# Detailed Table Information", ""), ("id", ""), ("", ""), ("# Column Masks", "")]
        if sql.startswith("DESCRIBE"):
            return [*rows, *more, (mask, "`db`.`shop`.`hide`")] if "EXTENDED" in sql else rows
        return [[1] * sql.count(" AS c")]

    target = Direct("databricks", run)
    tables, _ = profiled(target, [wanted("staff", "db")])
    assert [c.name for c in tables["staff"].columns if c.row_max] == measured
    assert len(tables["staff"].columns) == len(target.statements) == 2


def test_databricks_masks_upstream_hold_for_a_copy_that_is_built_alone():
    def run(sql):
        if "`gone`" in sql:
            raise LookupError("[TABLE_OR_VIEW_NOT_FOUND] The table or view cannot be found.")
        masks = [("", ""), ("# Column Masks", ""), ("pay", "hide")] * ("`staff`" in sql)
        return [("id", "int"), ("pay", "int"), *masks] if "DESCRIBE" in sql else [[1] * sql.count(" AS c")]

    others = {name: wanted(name, "db").node for name in ("staff", "gone")}
    tables, _ = profiled(Direct("databricks", run), [wanted("copy", "db", others)], others)
    assert with_figures(tables) == {"copy": ["id"]}


def snowflake(names):
    """On DuckDB, with Snowflake's documented answers to a role that has no rights on policies.

    PAY has a mask in STAFF and SECURE, and a tag in TAGGED. Only its owner gets the DDL of SECURE.
    """
    duck = duckdb.connect()
    duck.execute("""
        CREATE SCHEMA shop;
        CREATE MACRO get_ddl(kind, name) AS CASE
            WHEN name LIKE '%"SECURE"' THEN error('Object does not exist, or operation cannot be performed.')
            WHEN name LIKE '%"STAFF"' THEN 'create TABLE STAFF (PAY INT WITH MASKING POLICY #unknown_policy)'
            ELSE 'create TABLE T (ID INT, PAY INT)' END;
        CREATE MACRO tag_references_all_columns(name, kind) AS TABLE
            SELECT 'GOV' AS tag_database, 'TAGS' AS tag_schema, tag_name, column_name
            FROM (VALUES ('PII', 'PAY'), ('TEAM', 'ID'), ('TEAM', 'PAY')) AS tags(tag_name, column_name)
            WHERE name LIKE '%"TAGGED"'""")
    for name in names:
        duck.execute(f'CREATE TABLE shop.{name} AS SELECT 1 AS "ID", 90000 AS "PAY"')

    def run(sql):
        sqlglot.parse_one(sql, read="snowflake")
        if sql.startswith("DESCRIBE"):
            mask = "GOV.MASKS.HIDE" if re.search("STAFF|SECURE", sql) else None
            middle = ("NUMBER(38,0)", "COLUMN", "Y", None, "N", "N", None, None, "A comment")
            return [("ID", *middle, None, None), ("PAY", *middle, mask, None)]
        if re.search(r"ALL_COLUMNS[^)]+BROKEN", sql):
            raise LookupError("Insufficient privileges")
        sql = re.sub(r"TABLE\([^(]+\.(TAG_REF[^)]+\))\)", r"\1", sql)
        return duck.execute(sql.replace('"MEMORY".information_schema', "information_schema")).fetchall()

    return Direct("snowflake", run)


@pytest.mark.parametrize(
    ("unmasked", "tagged", "named"),
    [((), [], "GOV.TAGS.PII, GOV.TAGS.TEAM"), (("gov.tags.team",), ["ID"], "GOV.TAGS.PII")],
)
def test_snowflake_masks_and_tags_are_read_from_the_warehouse(unmasked, tagged, named):
    parents = {"copy": ["staff", "absent"], "tagged_copy": ["tagged"]}
    built = ["plain", "secure", "tagged", "broken", *parents]
    tables, said = profiled(
        snowflake([*built, "staff"]),
        [wanted(name, "memory", parents.get(name, ())) for name in built],
        {name: wanted(name, "memory").node for name in parents["copy"]},
        unmasked_tags=unmasked,
    )
    assert with_figures(tables) == {
        "plain": ["ID", "PAY"],
        "secure": ["ID"],
        "tagged": tagged,
        "broken": [],
        "copy": ["ID"],
        "tagged_copy": tagged,
    }
    assert "Insufficient privileges" in said[1] and f": {named}. " in said[2]


def test_snowflake_is_asked_about_a_hundred_models_within_the_budget():
    names = ["staff", *(f"m{n}" for n in range(99))]
    target = snowflake(names)
    tables, _ = profiled(target, [wanted(name, "memory") for name in names])
    assert sum(map(len, with_figures(tables).values())) == 199
    assert len(target.statements) <= 110


@pytest.mark.parametrize(("database", "columns"), [("Here", ["own"]), ("there", ["theirs"]), ("gone", [])])
def test_redshift_lists_the_table_of_the_right_database(database, columns):
    duck = duckdb.connect()
    rest = """'orders' AS table_name, 1 AS ordinal_position, 'integer' AS data_type,
        NULL AS character_maximum_length, 32 AS numeric_precision, 0 AS numeric_scale"""
    duck.execute(f"""
        CREATE TABLE svv_columns AS
        SELECT 'here' AS table_catalog, 'shop' AS table_schema, 'own' AS column_name, {rest};
        CREATE TABLE svv_all_columns AS SELECT *, 'shop' AS schema_name, {rest}
        FROM (VALUES ('there', 'theirs'), ('third', 'other')) AS listed(database_name, column_name)""")
    target = Direct("redshift", lambda sql: duck.execute(sql).fetchall())
    target.database = "here"
    node = Node("orders", "source", database=database, schema="shop")
    tables, _ = profiled(target, [Wanted("orders", node, False)])
    assert [column.name for column in tables["orders"].columns] == columns


@pytest.mark.parametrize(("dry_runs", "plain"), [(True, (3, "query")), (False, (77, "metadata"))])
def test_bigquery_count_under_row_level_security_is_not_free(dry_runs, plain):
    bigquery = Zeta({"plain": 900 * GIB, "secured": 900 * GIB}, dry_runs, secured=["secured"])
    tables, _ = profiled(bigquery, [counted("plain"), counted("secured")])
    assert [(t.total_rowcount, t.rowcount_source) for t in tables.values()] == [plain, (77, "metadata")]
    assert not any("`secured`" in sql for sql in bigquery.statements)


@pytest.mark.parametrize(("dry_runs", "rows"), [(True, 3), (False, 154)])
def test_bigquery_wildcard_source_has_the_columns_of_its_newest_table(dry_runs, rows):
    sizes = {"events_old": 6 * GIB, "events_new": 6 * GIB, "other_old": GIB, "events_*": 12 * GIB}
    tables, _ = profiled(Zeta(sizes, dry_runs), [counted("events_*"), counted("absent_*")])
    events = tables["events_*"]
    assert (events.table_name, len(events.columns), events.total_rowcount) == ("p.shop.events_*", 4, rows)
    assert tables["absent_*"].note == "The warehouse lists no such table."


def test_bigquery_accepts_the_history_statements():
    def run(sql):
        zeta.parse_script(sql)
        if sql.startswith("SELECT"):
            raise LookupError("Not found: Dataset")
        return []

    bigquery = Direct("bigquery", run)
    bigquery.database = "p"
    Archive(bigquery, "shop_observability").push([a_part(10)], 300)
    # Without its project, a name is sought in the profile's execution_project.
    assert all("`p`.`shop_observability`" in sql for sql in bigquery.statements)
    # A table without an expiry of its own takes its dataset's default.
    lasting = " OPTIONS (expiration_timestamp = TIMESTAMP '2200-01-01 00:00:00')"
    assert bigquery.statements[3].endswith("payload STRING) CLUSTER BY upload_id" + lasting)
    assert bigquery.statements[4].endswith("total_rowcount INT64)" + lasting)
    assert [sql.split()[0] for sql in bigquery.statements[2:]] == ["CREATE"] * 3 + ["INSERT"] * 2


@pytest.mark.parametrize(
    ("kind", "dialect", "types", "has", "lacks"),
    [
        (
            "sqlserver",
            "tsql",
            "int bit ntext",
            "STDEV(CAST([c0] AS FLOAT))",
            ["MIN(CAST([c1]", "DISTINCT [c2]", "COUNT("],
        ),
        (
            "oracle",
            "oracle",
            "NUMBER DATE CLOB",
            'SUM(CAST("c0" AS BINARY_DOUBLE))',
            ['DISTINCT "c2"', 'COUNT("c2")'],
        ),
        (
            "redshift",
            "redshift",
            "bigint boolean super",
            'SUM(CAST("c0" AS DOUBLE PRECISION))',
            ['DISTINCT "c2"'],
        ),
    ],
)
def test_engines_that_cannot_run_here_get_sql_of_their_own(kind, dialect, types, has, lacks):
    def run(sql):
        width = len(sqlglot.parse_one(sql, read=dialect).selects)
        listed = [
            ("shop", "orders", f"c{n}", n, name, None, None, None, 0) for n, name in enumerate(types.split())
        ]
        return listed if width == 9 else [[1] * width]

    target = Direct(kind, run)
    tables, _ = profiled(target, [wanted("orders", "db")])
    assert tables["orders"].note is None and len(target.statements) == 2
    assert has in target.statements[1] and not any(text in target.statements[1] for text in lacks)
