-- One row per job and table or view that it read.
WITH counted AS (
  SELECT
    job_date, job_key, is_failed, estimated_cost_usd, view_uris,
    IF(ARRAY_LENGTH(view_uris) = 0, table_uris, ARRAY_CONCAT(table_uris, view_uris)) AS uris
  FROM jobs
  WHERE job_date BETWEEN @start_date AND @end_date AND NOT has_children
),

-- Shards, partitions and repeats of one table come together here.
objects AS (
  SELECT
    counted.job_date,
    counted.job_key,
    names.qualified_table_name,
    LOGICAL_OR(names.is_temporary) AS is_temporary,
    LOGICAL_OR(spelling IN UNNEST(counted.view_uris)) AS is_view,
    LOGICAL_OR(counted.is_failed) AS is_failed,
    MAX(counted.estimated_cost_usd) AS job_cost_usd
  FROM counted
  CROSS JOIN UNNEST(counted.uris) AS spelling
  JOIN nearby_names AS names ON names.uri = spelling
  GROUP BY counted.job_date, counted.job_key, names.qualified_table_name
),

sharers AS (
  SELECT job_key, COUNTIF(NOT is_view) AS table_count, COUNT(*) AS object_count
  FROM objects
  GROUP BY job_key
)

-- Views hold no bytes, so they share the cost only when the job names nothing else.
SELECT
  objects.*,
  CASE
    WHEN sharers.table_count = 0 THEN SAFE_DIVIDE(1, sharers.object_count)
    WHEN objects.is_view THEN 0
    ELSE SAFE_DIVIDE(1, sharers.table_count)
  END AS share
FROM objects
JOIN sharers ON sharers.job_key = objects.job_key
