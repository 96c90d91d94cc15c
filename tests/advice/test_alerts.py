"""Alerts, sent by apprise to a receiver on the loopback interface."""

import json
import logging
import resource
import shutil
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from martlet import Project
from martlet.core.errors import SettingsError
from tests.advice.world import audited, daily, job, load, unpriced
from tests.observe.runs import model, result, write_run
from tests.product.test_faults import MARTLET
from tests.rig.tiers import mostly_slow

SECRET = "hunter2token"


class Receiver(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        name = self.path.rsplit("/", 1)[-1]
        if self.server.intercept(name):
            return
        if name not in self.server.down:
            self.server.messages.append((name, body["message"]))
        self.send_response(500 if name in self.server.down else 200)
        self.end_headers()

    def log_message(self, *arguments):
        pass


@pytest.fixture
def receiver(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Receiver) as server:
        server.messages, server.down, server.intercept = [], set(), lambda name: False
        server.address = f"json://127.0.0.1:{server.server_port}/{SECRET}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def kinds(outcome):
    return [row["kind"] for row in outcome.alerts]


def run_dbt(folder, day, status):
    orders = model("orders")
    Project(folder).observe.record(write_run(folder, day, [orders], [result(orders, status)]))


def test_news_is_sent_once_and_old_history_never(tmp_path, receiver):
    alerts = {"targets": [f"{receiver.address}/a"] * 2}
    old = [*daily(lambda day: job(day), days=20), job(9, 40), job(18, 8, query="SELECT 'private'")]
    project = load(tmp_path, audited(old), alerts=alerts)
    assert kinds(project.alerts.send(dry_run=True)) == ["spend_anomaly", "costly_query"]
    assert not receiver.messages
    assert kinds(project.alerts.send()) == ["spend_anomaly", "costly_query"]
    assert not project.alerts.send().alerts
    ((_, message),) = receiver.messages
    assert "cost $50.00 on 2026-03-20" in message
    assert "private" not in message

    # A week without a run loses nothing.
    load(tmp_path, audited([*(job(day) for day in range(20, 28)), *(job(21, 5) for _ in range(12))]))
    assert kinds(project.alerts.send()) == ["spend_anomaly", *["costly_query"] * 12]
    assert "And 2 more" in receiver.messages[1][1]


def test_the_budget_alerts_when_it_is_forecast_to_be_passed_and_when_it_is(tmp_path, receiver):
    def send(budget):
        settings = {"alerts": {"targets": [f"{receiver.address}/a"], "monthly_budget_usd": budget}}
        return Project(tmp_path, settings=settings).alerts.send().alerts.column("message")

    # From 2 March, 30 days at $6.25 are $187.50. The last day has only begun.
    load(tmp_path, audited([*daily(lambda day: job(day), days=10), job(10, 0.01)]))
    assert not send(188)
    assert "forecast to cost $188, over the budget of $100" in send(100)[0]
    assert not send(100)
    load(tmp_path, audited(job(day) for day in range(10, 20)))
    assert "have cost $125 by 2026-03-21" in send(100)[0]

    # March passes a higher budget on its last day, which is loaded with the first of April.
    load(tmp_path, audited([*(job(day) for day in range(20, 30)), job(30, 0.01)]))
    assert "Jobs in 2026-03 have cost $188 by 2026-03-31, over the budget of $185." in send(185)
    assert not send(185)


def test_unpriced_days_are_not_free_days(tmp_path):
    records = [*unpriced(job(day) for day in range(12)), *audited(job(day) for day in range(12, 21))]
    project = load(tmp_path, records, alerts={"monthly_budget_usd": 180})
    # From 2 March, 30 days at $6.25, of which 9 are priced. The first of those are no rise.
    assert project.alerts.send(dry_run=True).alerts.column("message") == [
        "Jobs in 2026-03 are forecast to cost $188, over the budget of $180. "
        "By 2026-03-22 they have cost $56.25. That leaves out 12 jobs with no known price."
    ]
    assert not project.advice.findings("spend_anomaly")


def test_a_failed_send_is_kept_for_that_target_and_the_address_stays_secret(
    tmp_path, receiver, cli, caplog, monkeypatch
):
    caplog.set_level(logging.DEBUG)
    monkeypatch.setenv("HOOK", f"{receiver.address}/b")
    (tmp_path / "martlet.yml").write_text(f"alerts:\n  targets: ['{receiver.address}/a', '${{HOOK}}']\n")
    receiver.down.add("b")
    run_dbt(tmp_path, 0, "error")
    failed = cli("alert")
    assert (failed.code, "Could not send to target 2 (JSON)" in failed.err) == (1, True)
    stored = Project(tmp_path).sql("FROM alerts.martlet_state")
    assert SECRET not in repr((failed, cli("doctor"), stored, caplog.text))

    receiver.down.clear()
    for day, status, heard in ((1, "success", "ab"), (2, "error", "abab"), (3, "error", "abab")):
        run_dbt(tmp_path, day, status)
        assert cli("alert").code == 0
        assert "".join(name for name, _ in receiver.messages) == heard
    assert all("Failure in model.shop.orders" in message for _, message in receiver.messages)


@pytest.mark.parametrize(
    ("address", "hint"),
    [(f"nothing://{SECRET}", "Target 1"), (SECRET, "apprise knows"), ("${UNSET}", "UNSET")],
)
def test_a_bad_address_is_named_by_its_place(tmp_path, caplog, address, hint):
    with pytest.raises(SettingsError, match=hint) as raised:
        Project(tmp_path, settings={"alerts": {"targets": [address]}}).alerts.send(dry_run=True)
    assert SECRET not in str(raised.value) + caplog.text


def test_without_apprise_it_says_how_to_install_it(tmp_path, receiver, monkeypatch):
    monkeypatch.setitem(sys.modules, "apprise", None)
    with pytest.raises(SettingsError, match=r"martlet\[alerts\]"):
        Project(tmp_path, settings={"alerts": {"targets": [receiver.address]}}).alerts.send()


@pytest.mark.slow
def test_what_was_sent_is_remembered_in_bigquery(tmp_path, receiver, bigquery):
    settings = {"alerts": {"targets": [f"{receiver.address}/a"]}}
    project = Project(tmp_path, warehouse="bigquery://p", settings=settings)
    orders = model("orders")
    bigquery.add_dataset("p.martlet_observe", "EU")
    project.observe.record(write_run(tmp_path, 0, [orders], [result(orders, "error")]))
    assert [kinds(project.alerts.send()) for _ in range(2)] == [["dbt"], []]
    assert [row["value"] for row in bigquery.rows("p.martlet_alerts.martlet_state")] == ["sent"]
    assert bigquery.datasets["p.martlet_alerts"]["location"] == "EU"


@pytest.fixture
def troubled(tmp_path, receiver):
    """A folder with a failed model and a costly job, of which targets a and b have yet to hear."""
    folder = tmp_path / "project"
    folder.mkdir()
    (folder / "martlet.yml").write_text(
        f"alerts: {{targets: ['{receiver.address}/a', '{receiver.address}/b']}}"
    )
    load(folder, audited([job(0, 8)]))
    run_dbt(folder, 0, "error")
    return folder


def start(folder, **options):
    return subprocess.Popen([*MARTLET, "alert"], cwd=folder, stdout=-1, stderr=-1, text=True, **options)


def hearers(receiver):
    assert all("Failure in model.shop.orders" in text and "$50.00" in text for _, text in receiver.messages)
    return "".join(name for name, _ in receiver.messages)


@pytest.mark.parametrize("victim", "ab")
@pytest.mark.slow
def test_a_kill_while_sending_loses_nothing_even_if_the_trouble_passes(troubled, receiver, victim):
    receiver.intercept = lambda name: name == victim and not process.kill()
    process = start(troubled)
    process.communicate()
    assert process.returncode == -9
    receiver.intercept = lambda name: False
    run_dbt(troubled, 1, "success")
    load(troubled, audited([job(9)]))
    assert not Project(troubled).alerts.send().failed
    assert hearers(receiver) == "ab"


@pytest.mark.parametrize("moments", mostly_slow([[89], [65, 75, 82, 96]], [89]), ids=str)
def test_after_a_kill_at_any_moment_the_next_run_finishes(troubled, receiver, moments):
    started = time.monotonic()
    start(shutil.copytree(troubled, troubled.with_name("whole"))).communicate()
    seconds = time.monotonic() - started
    for percent in moments:
        receiver.messages.clear()
        folder = shutil.copytree(troubled, troubled.with_name(str(percent)))
        process = start(folder)
        time.sleep(seconds * percent / 100)
        process.kill()
        process.communicate()
        Project(folder).alerts.send()
        # One that was sent but not yet marked so is repeated.
        assert "".join(sorted(hearers(receiver))) in ("ab", "aab", "abb")
        assert Project(folder).sql("SELECT count_if(value = 'sent') FROM alerts.martlet_state").tuples == [
            (4,)
        ]


@pytest.mark.slow
def test_on_a_full_disk_nothing_is_sent_that_could_not_be_remembered(troubled, receiver):
    process = start(troubled, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)))
    assert "Traceback" not in process.communicate()[1]
    assert (process.returncode, hearers(receiver)) == (3, "")
    Project(troubled).alerts.send()
    assert hearers(receiver) == "ab"


def test_dbts_error_messages_are_not_sent(tmp_path, receiver):
    orders = model("orders")
    project = Project(tmp_path, settings={"alerts": {"targets": [f"{receiver.address}/a"]}})
    failed = result(orders, "error", message="Bad int64 value: ann@example.com")
    project.observe.record(write_run(tmp_path, 0, [orders], [failed]))
    project.alerts.send()
    ((_, message),) = receiver.messages
    assert "model.shop.orders: ended with status error" in message and "ann@" not in message


@pytest.mark.parametrize(
    ("arguments", "hint"),
    [
        (["advise"], "martlet cost build"),
        (["alert"], "alerts.targets"),
        (["alert", "--dry-run"], "martlet build"),
    ],
)
def test_an_empty_project_is_told_what_to_do(cli, tmp_path, arguments, hint):
    code, _, err = cli(*arguments)
    assert (code, hint in err, list(tmp_path.iterdir())) == (2, True, [])
