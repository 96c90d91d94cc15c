-- One row per job id that more than one record near the window has.
SELECT
  job_id,
  MIN(location) AS first_location,
  LOGICAL_OR(may_be_scripted) AS any_may_be_scripted,
  COUNT(*) > 2 OR MIN(format_rank) = MAX(format_rank) AS may_repeat_a_format
FROM nearby_job_records
GROUP BY job_id
HAVING COUNT(*) > 1
