-- One row per distinct query text in the window, with one of its jobs and the totals of all.
SELECT
  query_statement,
  MIN(job_key) AS job_key,
  COUNT(*) AS runs,
  SUM(estimated_cost_usd) AS estimated_cost_usd,
  SUM(total_billed_bytes) AS total_billed_bytes,
  SUM(total_slot_ms) AS total_slot_ms
FROM counted_jobs
GROUP BY query_statement
