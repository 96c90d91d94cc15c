"""`martlet serve`, on a free loopback port."""

import re
import shutil
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import duckdb
import httpx
import pytest
from playwright.sync_api import expect, sync_playwright

from martlet import Project, SettingsError
from martlet.metrics.server import Server, make_app
from tests.metrics.shop import base, write_shop

TOKEN = "a-secret-of-some-length"
MONTHS = [{"date_month": "2024-03-01", "revenue": 41}, {"date_month": "2024-01-01", "revenue": 35}]
SLOW = base("slow", expression="(SELECT sum(hash(n) % 7) FROM range(100000000000) AS numbers(n))")


@contextmanager
def serving(folder):
    server = Server(Project(folder).metrics, port=0)
    thread = threading.Thread(target=server.run)
    thread.start()
    try:
        with httpx.Client(base_url=server.url, trust_env=False, timeout=60) as client:
            yield client
    finally:
        server.stop()
        thread.join()


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    with serving(write_shop(tmp_path_factory.mktemp("serve"), serve={"most_rows": 4})) as client:
        yield client


def test_metrics_are_listed_and_queried_as_json_and_csv(client):
    assert client.get("/api/metrics").json()[0]["dimensions"] == ["country"]
    assert client.get("/api/query?metrics=revenue&grain=month").json() == MONTHS
    asked = {
        "metrics": ["revenue"],
        "filters": [{"field": "country", "operator": "in", "value": ["JP", "'"]}],
    }
    assert client.post("/api/query", json=asked).json() == [{"revenue": 40}]
    params = {"metrics": "revenue", "grain": "year", "calc": "prior(1)", "format": "csv"}
    found = client.get("/api/query", params=params | {"filter": '{"field": "country", "value": "FR"}'})
    assert found.text == "date_year,revenue,revenue_1_years_prior\n2024-01-01,31,\n"


@pytest.mark.parametrize(
    ("options", "status", "message"),
    [
        ({"json": {"metrics": "revenue", "where": "TRUE"}}, 400, "Raw SQL is not taken"),
        ({"json": {"metrics": "revenue", "dimensions": ["1; --"]}}, 400, "has no dimension"),
        (
            {"json": {"metrics": "revenue", "filters": [{"field": "amount", "value": 1}]}},
            400,
            "has no dimension",
        ),
        (
            {"json": {"metrics": "revenue", "filters": [{"field": "country", "operator": "or"}]}},
            400,
            "operator",
        ),
        ({"json": {"metrics": "revenue", "grain": "day"}}, 400, "more than 4 rows"),
        ({"content": "{"}, 400, "cannot be read"),
        ({"content": " " * 70_000}, 413, "limit"),
        ({"json": {"metrics": "revenue"}, "headers": {"host": "example.com"}}, 400, "Host"),
        ({"json": {"metrics": "revenue"}, "headers": {"origin": "https://example.com"}}, 403, "other sites"),
    ],
)
def test_a_bad_request_is_refused_with_its_reason(client, options, status, message):
    response = client.post("/api/query", **options)
    assert response.status_code == status
    assert message in response.json()["error"]


@pytest.mark.parametrize(
    ("field", "operator", "value", "months"),
    [
        ("revenue", ">", "40.6", MONTHS[:1]),
        ("revenue", "<=", "34.5", []),
        ("revenue", "in", ["35.2", 41], MONTHS[:1]),
        ("revenue", "!=", "35.2", MONTHS),
        ("country", "!=", "1.5", MONTHS),
        ("country", "not in", ["1.5", "9" * 400], MONTHS),
        ("country", "!=", "01/02/24", MONTHS),
        ("date_month", ">=", "2024-02-01", MONTHS[:1]),
    ],
)
def test_a_value_sent_as_text_is_not_rounded(client, field, operator, value, months):
    given = {"field": field, "operator": operator, "value": value}
    asked = {"metrics": "revenue", "grain": "month", "filters": [given]}
    assert client.post("/api/query", json=asked).json() == months


@pytest.mark.parametrize("day", ["01/02/24", "24-02-01", "1/2/2024"])
def test_a_date_that_does_not_start_with_its_year_is_refused(client, day):
    given = {"field": "date_month", "operator": ">=", "value": day}
    response = client.post("/api/query", json={"metrics": "revenue", "grain": "month", "filters": [given]})
    assert response.status_code == 400
    assert day in response.json()["error"] and "YYYY-MM-DD" in response.json()["error"]


def test_a_filter_that_is_not_json_gets_an_example(client):
    response = client.get("/api/query?metrics=revenue&filter=country=FR")
    assert response.status_code == 400 and '{"field": "country"' in response.json()["error"]


def test_listening_beyond_loopback_needs_a_token(project):
    with pytest.raises(SettingsError, match="MARTLET_METRICS_SERVE_TOKEN"):
        make_app(project.metrics, "0.0.0.0")


def test_a_token_is_demanded_once_it_is_set(tmp_path):
    with serving(
        write_shop(tmp_path, serve={"token": TOKEN, "allowed_hosts": ["Metrics.example"]})
    ) as client:
        assert client.get("/api/metrics").status_code == 401
        assert client.get("/api/metrics", headers={"authorization": "Bearer wrong"}).status_code == 401
        headers = {"authorization": f"Bearer {TOKEN}", "host": "metrics.example:80"}
        assert client.get("/api/query?metrics=revenue", headers=headers).json() == [{"revenue": 76}]


def test_a_slow_query_is_stopped_and_the_next_is_answered(tmp_path):
    with serving(write_shop(tmp_path, base(), SLOW, serve={"timeout_seconds": 1})) as client:
        assert client.get("/api/query?metrics=slow").status_code == 504
        assert client.get("/api/query?metrics=revenue").json() == [{"revenue": 76}]


def test_a_build_gets_the_file_while_the_command_is_serving(tmp_path):
    write_shop(tmp_path, tables={})
    with duckdb.connect(tmp_path / "martlet.duckdb") as db:
        db.execute(f"CREATE TABLE orders AS FROM '{tmp_path}/orders.csv'")
    command = [sys.executable, "-m", "martlet", "serve", "--port", "0"]
    built = threading.Event()
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as process:
        try:
            url = re.search(r"http://127\.0\.0\.1:\d+", process.stderr.readline())[0]
            with (
                httpx.Client(base_url=url, trust_env=False, timeout=60) as client,
                ThreadPoolExecutor() as pool,
            ):

                def total():
                    return client.get("/api/query?metrics=revenue").json()[0]["revenue"]

                def keep_asking():
                    while not built.is_set():
                        assert total() in (76, 152)

                assert total() == 76
                readers = [pool.submit(keep_asking) for _ in range(3)]
                try:
                    total()
                    with Project(tmp_path).workspace.open(write=True) as warehouse:
                        warehouse.run(["UPDATE orders SET amount = 2 * amount"], "a build")
                finally:
                    built.set()
                assert [reader.result() for reader in readers] == [None] * 3
                assert total() == 152
        finally:
            process.send_signal(signal.SIGTERM)


@pytest.mark.slow
def test_the_page_shows_a_chart_rows_and_sql_and_keeps_text_as_text(tmp_path):
    exact = {
        "cents": "1234567890.12",
        "huge": "9007199254740993",
        "third": "1 / 3",
        "sum": "0.1::DOUBLE + 0.2",
    }
    constants = [base(name, "max", value) for name, value in exact.items()]
    write_shop(tmp_path, base(label="<i>Revenue</i>"), *constants, serve={"token": TOKEN})
    orders = tmp_path / "orders.csv"
    orders.write_text(orders.read_text().replace("JP", "<b>JP</b>"))
    with serving(tmp_path) as client, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page, faults = browser.new_page(), []
        page.on("pageerror", lambda error: faults.append(error))
        expect.set_options(timeout=30_000)
        page.goto(str(client.base_url))
        page.get_by_label("Token").fill(TOKEN)
        page.get_by_label("Token").blur()
        expect(page.locator("#title")).to_have_text("<i>Revenue</i>")
        page.get_by_label("Grain").select_option("month")
        page.get_by_label("country").check()
        expect(page.locator(".legendtext")).to_have_text(["<b>JP</b>", "FR", "NULL"])
        expect(page.locator("#rows tr").nth(1).locator("td")).to_have_text(["2024-03-01", "<b>JP</b>", "40"])
        expect(page.locator("#sql")).to_contain_text("DATE_TRUNC('month'")
        with page.expect_download() as download:
            page.get_by_text("Download CSV").click()
        assert "2024-01-01,FR,30" in download.value.path().read_text()
        for name, shown in (exact | {"third": "0.33333333", "sum": "0.3"}).items():
            page.get_by_label("Metric").select_option(name)
            expect(page.locator("#rows td").last).to_have_text(shown)
        page.get_by_label("Metric").select_option("cost_usd")
        expect(page.get_by_role("alert")).to_contain_text("martlet cost build")
        browser.close()
    assert not faults
