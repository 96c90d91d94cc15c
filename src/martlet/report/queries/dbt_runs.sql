-- One row per invocation, newest first, with its day's totals. Past @most, only each day's last one.
SELECT
  *,
  COUNTIF(did_work) OVER (PARTITION BY day) AS day_runs,
  COUNTIF(has_failed) OVER (PARTITION BY day) AS day_failed
FROM run_outcomes
WHERE TRUE
QUALIFY ROW_NUMBER() OVER (ORDER BY started DESC, id) <= @most
  OR ROW_NUMBER() OVER (PARTITION BY day ORDER BY started DESC, id) = 1
ORDER BY started DESC, id
