"""`cost top`: breakdowns of the total, each of which adds up to it."""

from martlet.core.dates import Window
from martlet.core.errors import InputError, did_you_mean
from martlet.runner.mart import Mart, window_params
from martlet.warehouse.query import Query

# Each gives the name of a group, and the fraction of the job that belongs to it, over `job`.
GROUPS = {
    "user": "SELECT job.*, principal_email AS name, 1 AS part FROM counted_jobs AS job",
    "client": "SELECT job.*, client_type AS name, 1 AS part FROM counted_jobs AS job",
    "project": "SELECT job.*, project_id AS name, 1 AS part FROM counted_jobs AS job",
    "model": """
        SELECT job.*, COALESCE(dbt_model_name, '(no dbt model)') AS name, 1 AS part
        FROM counted_jobs AS job""",
    "table": """
        SELECT job.*, COALESCE(objects.qualified_table_name, '(no table)') AS name,
          COALESCE(objects.share, 1) AS part
        FROM counted_jobs AS job
        LEFT JOIN (
          SELECT job_key, qualified_table_name, share FROM job_objects
          WHERE job_date BETWEEN @start_date AND @end_date
        ) AS objects ON objects.job_key = job.job_key""",
    "label": """
        SELECT named_labels.*, name, SAFE_DIVIDE(1, ARRAY_LENGTH(names)) AS part
        FROM named_labels
        CROSS JOIN UNNEST(named_labels.names) AS name""",
    "query": """
        SELECT *, COALESCE(query_shape, '(no query text)') AS name, 1 AS part
        FROM statement_shapes""",
    "error": """
        SELECT job.*, IF(is_failed, error_result_message, '(no error)') AS name, 1 AS part
        FROM counted_jobs AS job""",
}
_SHARED = ("table", "label")

_BREAKDOWN = """
WITH parts AS ({parts}
),

totals AS (
  SELECT
    name,
    {job_count} AS job_count,
    SUM(estimated_cost_usd * part) AS cost_usd,
    SUM(estimated_cost_usd) AS whole_jobs_cost_usd,
    SUM(total_billed_bytes * part) / 1099511627776 AS billed_tib,
    SUM(total_slot_ms * part) / 3600000 AS slot_hours
  FROM parts
  GROUP BY name
),

-- Only these are sorted, since all the names of queries may come to gigabytes.
leaders AS (
  SELECT name, ROW_NUMBER() OVER (ORDER BY {order}) AS place
  FROM (SELECT name, cost_usd, job_count FROM totals ORDER BY {order} LIMIT @most)
)

SELECT
  IF(COUNT(*) = 1, MAX(name), CONCAT('(', CAST(COUNT(*) AS STRING), ' others)')) AS `{by}`,
  SUM(cost_usd) AS cost_usd,
  SAFE_DIVIDE(100 * SUM(totals.cost_usd), SUM(SUM(totals.cost_usd)) OVER ()) AS share_percent,{shared}
  SUM(billed_tib) AS billed_tib,
  SUM(slot_hours) AS slot_hours
FROM totals
LEFT JOIN leaders USING (name)
GROUP BY place
ORDER BY place IS NULL, place"""
_ORDER = "ROUND(cost_usd, 9) DESC, job_count DESC, name"
_JOBS = "\n  SUM(job_count) AS jobs,"
# A job is in several of these groups, so neither figure can be added up for the last row.
_SHARED_JOBS = """
  IF(COUNT(*) = 1, MAX(job_count), NULL) AS jobs,
  IF(COUNT(*) = 1, MAX(whole_jobs_cost_usd), NULL) AS whole_jobs_cost_usd,"""


def breakdown(mart: Mart, by: str, window: Window, limit: int | None, label: str | None) -> Query:
    if by not in GROUPS:
        raise InputError(
            f'Cannot break cost down by "{by}".{did_you_mean(by, GROUPS)} Use {", ".join(GROUPS)}.'
        )
    if label is not None and by != "label":
        raise InputError("--label goes with --by label.")
    sql = _BREAKDOWN.format(
        parts=GROUPS[by],
        by=by,
        shared=_SHARED_JOBS if by in _SHARED else _JOBS,
        job_count="SUM(runs)" if by == "query" else "COUNT(*)",
        order=_ORDER,
    )
    return mart.query(sql, {**window_params(window), "most": limit or 2**62, "label": label or ""})
