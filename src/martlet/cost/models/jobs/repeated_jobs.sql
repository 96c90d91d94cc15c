-- One row per job id to merge: it may fall in the window, and has several records or one dated outside it.
SELECT
  job_id,
  MIN(location) AS first_location,
  MIN(record_date) AS first_date,
  MAX(record_date) AS last_date,
  LOGICAL_OR(may_be_scripted) AS any_may_be_scripted,
  COUNT(*) > 2 OR MIN(format_rank) = MAX(format_rank) AS may_repeat_a_format
FROM nearby_job_records
GROUP BY job_id
HAVING LOGICAL_OR(COALESCE(DATE(COALESCE(start_time, create_time, end_time)), record_date) BETWEEN @start_date AND @end_date)
  AND (COUNT(*) > 1 OR MIN(record_date) NOT BETWEEN @start_date AND @end_date)
