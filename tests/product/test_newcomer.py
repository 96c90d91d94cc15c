"""A copy that is installed outside the checkout: first its demo, then the manual as written."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import pytest
from playwright.sync_api import expect

from martlet import Project
from martlet.advice.kinds import KINDS
from tests.product.manual import MANUAL, ROOT, blocks, commands
from tests.report.page import PAGES, chromium, opened, tile, visit
from tests.rig.tiers import mostly_slow

# These exit with 1 when they find something, and the demo gives them something to find.
CHECKS = re.compile(r"martlet (observe check|ga4 check|doctor)")


def run(*command, codes=(0,), **options):
    done = subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL, **options)
    assert done.returncode in codes and "Traceback" not in done.stderr, f"{command}\n{done.stderr}"
    return done


def install(environment, *requirements):
    pip = [sys.executable, "-m", "pip", "--python", environment / "bin" / "python", "install", "--quiet"]
    run(*pip, "--no-compile", "--constraint", ROOT / "constraints.txt", *requirements)


class Installed(NamedTuple):
    environment: Path
    # The options that run a command in the demo's folder.
    in_demo: dict
    demo_said: list


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """A new environment with the wheel and no extras."""
    home = tmp_path_factory.mktemp("newcomer")
    run(sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "--wheel-dir", home, ROOT)
    # The other tests need dbt, which keeps them on an older Python than most users have.
    run(shutil.which("python3.15") or sys.executable, "-m", "venv", "--without-pip", "env", cwd=home)
    install(home / "env", *home.glob("*.whl"))
    environ = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    environ["PATH"] = f"{home / 'env' / 'bin'}:/usr/bin:/bin"
    said = run("martlet", "demo", "my demo", cwd=home, env=environ).stdout
    return Installed(home / "env", {"cwd": home / "my demo", "env": environ}, said.splitlines())


@pytest.fixture
def demo(installed):
    return Project(installed.in_demo["cwd"])


def test_it_ends_with_the_headline_the_advice_and_a_full_report(installed, demo):
    folder, lines = demo.folder, installed.demo_said
    spent = demo.sql("SELECT sum(estimated_cost_usd) AS usd FROM cost.fct_executed_statements")[0]["usd"]
    findings = demo.advice.findings()
    saving = sum(filter(None, findings.column("saving_usd_per_month")))
    assert f"${spent:,.0f} on" in lines[0] and f"${saving:,.0f} a month" in lines[1]
    assert findings[0]["kind"] in lines[3]
    assert lines[-1] == "Open the report: my demo/report.html"

    with chromium() as browser, opened(browser, folder / "report.html") as page:
        expect(tile(page, "BigQuery spend")).to_have_text(f"${spent:,.0f}")
        expect(tile(page, "Could be saved a month")).to_have_text(f"${saving:,.0f}")
        for name in PAGES:
            visit(page, name)
            text = page.locator("#view").inner_text()
            assert len(text) > 300, name
            assert not re.search(
                r"in this report|Nothing (to|in|worth)|No saving|in these dates|NaN|undefined", text
            ), name


def test_what_is_planted_is_found_and_no_look_alike(demo):
    rows = demo.advice.findings()
    assert rows.columns[:6] == ("kind", "subject", "saving_usd_per_month", "evidence", "method", "fix")
    assert {(row["kind"], row["subject"][:50]) for row in rows} == {
        ("unread_model", "int_funnel_steps, legacy_funnel"),
        ("unread_table", "demo-shop.raw.old_clickstream"),
        ("unread_column", "demo-shop.raw.events.payload"),
        ("cost_jump", "fct_sessions"),
        ("spend_anomaly", "2026-11-11"),
        ("repeated_query", "SELECT channel, COUNT(*) AS sessions FROM `demo-sh"),
        ("overbuilt_model", "product_affinity"),
        ("costly_tests", "stg_events"),
        ("pricing_model", "demo-shop-ml (US)"),
        ("storage_billing", "demo-shop.raw"),
        ("sql_habit", "SELECT * with LIMIT on demo-shop.staging.stg_event"),
        ("sql_habit", "SELECT * on demo-shop.marts.fct_sessions"),
    }
    assert set(rows.column("kind")) == set(KINDS)


def test_the_dbt_history_fits_the_jobs(demo):
    ((runs, seconds_apart, bytes_apart),) = demo.sql(
        """SELECT count(*), max(abs(total_node_runtime - duration_ms / 1000)),
          max(abs(bytes_billed - coalesce(total_billed_bytes, 0)))
        FROM observe.all_executions JOIN cost.jobs ON job_id = 'demo-shop:' || query_id"""
    ).tuples
    assert runs == demo.sql("SELECT count(*) FROM observe.all_executions").tuples[0][0]
    assert (round(seconds_apart, 2), bytes_apart) == (0, 0)
    assert 15_000 < sum(demo.cost.top().column("cost_usd")) < 45_000


def test_advise_and_alert(demo, cli):
    here = ("--project-dir", demo.folder)
    text = cli("advise", "-n", 1, *here).out
    assert text.startswith("1. $1,4")
    assert "DROP TABLE `demo-shop.marts.legacy_funnel`;\n" in text
    (jump,) = cli("advise", "--kind", "Cost-Jump", "--format", "json", *here).rows
    assert "dbt run 20261117-0000" in jump["evidence"]
    assert len(cli("advise", "--editions", "--format", "json", *here).rows) == 3
    assert 'Did you mean "cost_jump"?' in cli("advise", "--kind", "cost_jumps", *here).err
    alerts = cli("alert", "--dry-run", "--format", "json", *here).rows
    assert {row["kind"] for row in alerts} == {"budget", "costly_query", "dbt"}


@pytest.mark.parametrize(
    "page",
    mostly_slow([p for p in MANUAL if blocks(p, "(?:sh|python)")], ROOT / "README.md"),
    ids=lambda page: page.stem,
)
def test_examples_run(installed, page):
    in_demo = installed.in_demo
    for command in commands(page, "sh"):
        run("sh", "-c", command, codes=(0, 1) if CHECKS.match(command) else (0,), **in_demo)
    run("python", "-c", "\n".join(blocks(page, "python")), **in_demo)


@pytest.mark.slow
def test_a_missing_extra_is_named_and_a_git_install_brings_all(installed):
    environment, in_demo, _ = installed
    assert "[serve]" in run("martlet", "serve", codes=(2,), **in_demo).stderr
    if not (ROOT / ".git").exists():
        pytest.skip("not a git checkout")
    install(environment, f"martlet[serve,alerts,avro] @ git+{ROOT.as_uri()}")
    run("python", "-c", "import apprise, fastavro, martlet.metrics.server", **in_demo)
    assert "Usage: bq-column-sizes" in run("bq-column-sizes", "--help", **in_demo).stdout
