import random
from dataclasses import replace
from datetime import datetime, timedelta

import pytest

from martlet import Project
from tests.cost import logs
from tests.rig.agreement import mart_rows
from tests.rig.tiers import mostly_slow

TABLES = ["p.marts.a", "p.marts.b", "p.raw.c_20260101", "p.raw.c_20260102", "p._tmp.d"]


def random_log(chance, jobs=30):
    """Records in mixed, overlapping forms, and their true cost."""
    records, usd = [], 0.0
    for number in range(jobs):
        start = datetime(2026, 3, 1, chance.choice((9, 23)), 59, 30) + timedelta(
            chance.choice((0, 1, 2, 6, 8, 31, 40))
        )
        job = logs.Job(
            f"job{number}",
            chance.randrange(1, 9) / 4,
            start.isoformat(),
            project=chance.choice("pq"),
            email=chance.choice((logs.PERSON, logs.ROBOT, "other@example.com")),
            query=chance.choice(
                (f"SELECT {number}", logs.dbt("model.shop.a"), logs.dbt("test.shop.b.5fb22c2710"))
            ),
            tables=tuple(chance.sample(TABLES, chance.randrange(4))),
            destination=chance.choice((None, *TABLES[:2])),
            labels=dict(
                chance.sample([("team", "bi"), ("sheets_trigger", "user"), ("env", "x")], chance.randrange(3))
            ),
            error=chance.choice((None, None, None, (1, "stopped", "Cancelled"))),
        )
        usd += job.tib * 6.25
        family = [job]
        if chance.random() < 0.3:
            job.statement, job.seconds = "SCRIPT", 120
            for n in range(2):
                begins = (start + timedelta(seconds=1 + 50 * n)).isoformat()
                child = {"project": job.project, "email": job.email, "parent": job.id, "tables": job.tables}
                family.append(logs.Job(f"script_job_{number}_{n}", job.tib / 2, begins, **child))
        for member in family:
            forms = chance.sample(
                (logs.v2, logs.sink, logs.analytics, logs.jobs_json, logs.rest), chance.randint(1, 2)
            )
            records += [form(member) for form in (*forms, *[logs.v1] * chance.randrange(2))]
            records += [forms[0](replace(member, agent=f"agent {number}", slot_ms=7))] * chance.randrange(2)
    return records, usd


@pytest.mark.parametrize("seed", mostly_slow(range(6), 0))
def test_any_split_and_order_equals_one_build_and_every_breakdown_adds_up(tmp_path_factory, seed):
    chance = random.Random(seed)
    records, usd = random_log(chance)
    whole, parts = (
        Project(tmp_path_factory.mktemp("mart"), settings={"cost": {"prod_datasets": "marts"}}) for _ in "ab"
    )
    whole.cost.build(logs.write_lines(whole.folder / "all.json", records))

    if seed % 2:
        chance.shuffle(records)
    cuts = [0, *sorted(chance.sample(range(1, len(records)), 2)), len(records)]
    for number in range(3):
        overlapping = records[max(0, cuts[number] - 2) : cuts[number + 1]]
        parts.cost.build(logs.write_lines(parts.folder / f"{number}.json", overlapping))
    assert mart_rows(parts.workspace, parts.cost.mart) == mart_rows(whole.workspace, whole.cost.mart)

    for by in ("user", "client", "project", "model", "table", "label", "query", "error"):
        assert sum(parts.cost.top(by, limit=2).column("cost_usd")) == pytest.approx(usd), by
    for table in ("rpt_bigquery_usage_cost_daily", "rpt_bigquery_user_metrics_daily"):
        assert parts.sql(f"SELECT sum(total_estimated_cost_usd) FROM cost.{table}").tuples == [
            (pytest.approx(usd),)
        ]
    star = parts.sql(
        "SELECT sum(estimated_cost_usd) FROM cost.fct_executed_statements JOIN cost.dim_jobs USING (job_key) "
        "JOIN cost.dim_bigquery_users USING (user_key) JOIN cost.dim_user_agents USING (user_agent_key) "
        "JOIN cost.dim_error_messages USING (error_message_key) "
        "JOIN cost.dim_query_statements USING (job_key)"
    )
    assert star.tuples == [(pytest.approx(usd),)]


@pytest.mark.slow
def test_no_job_is_lost_where_threads_meet_its_records_in_different_orders(tmp_path):
    chance = random.Random(0)
    records, usd = random_log(chance, 40_000)
    chance.shuffle(records)
    project = Project(tmp_path)
    project.cost.build([logs.write_lines(tmp_path / f"{n}.json", records[n::4]) for n in range(4)])
    assert sum(project.cost.top("project").column("cost_usd")) == pytest.approx(usd)
