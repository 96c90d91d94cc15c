"""Cost by day and by each dimension, the costliest jobs, and the tables' scores."""

from martlet.cost.breakdowns import GROUPS
from martlet.report.reader import Reader, Section

DIMENSIONS = ("client", "user", "model", "label", "project")
JOBS_A_DAY = 10
MOST_SCORES = 1000
_MEASURES = {
    "usd": "SUM(estimated_cost_usd * part)",
    "jobs": "COUNT(*)",
    "failed": "COUNTIF(is_failed)",
    "bytes": "SUM(total_billed_bytes * part)",
    "slot_hours": "SUM(total_slot_ms * part) / 3600000",
}
_TABLE_MEASURES = {"usd": "SUM(usd)", "jobs": "SUM(job_count)", "failed": "SUM(failed)"}


def read(cost: Reader) -> Section:
    if not (cost.has("jobs") and (days := cost.read("spend_days"))):
        return {}
    section = {by: cost.by_day(GROUPS[by], "job_date", _MEASURES, len(days), label="") for by in DIMENSIONS}
    section["table"] = cost.by_day("SELECT * FROM table_shares", "job_date", _TABLE_MEASURES, len(days))
    section |= {"days": days, "costliest": cost.read("job_shapes", most=JOBS_A_DAY)}
    if cost.has("table_scores"):
        section["scores"] = cost.read("latest_scores", last_day=days[-1]["day"], most=MOST_SCORES)
        section["weights"] = cost.read("weights")
    return section
