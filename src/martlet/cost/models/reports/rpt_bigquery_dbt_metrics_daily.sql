-- One row per day and dbt node.
WITH runs AS (
  SELECT
    job_date,
    dbt_model_name,
    dbt_execution_type AS kind,
    -- Without the label, each script or lone statement stands for one run.
    COUNT(DISTINCT COALESCE(dbt_invocation_id, parent_job_id, job_id)) AS invocations,
    COUNT(DISTINCT IF(estimated_cost_usd IS NULL, NULL, COALESCE(dbt_invocation_id, parent_job_id, job_id)))
      AS priced_invocations,
    SUM(estimated_cost_usd) AS cost_usd,
    SUM(duration_ms) AS time_ms
  FROM jobs
  WHERE job_date BETWEEN @start_date AND @end_date AND NOT has_children AND dbt_execution_type IS NOT NULL
  GROUP BY job_date, dbt_model_name, dbt_execution_type
),

totals AS (
  SELECT
    job_date AS report_date,
    dbt_model_name,
    SUM(IF(kind = 'DBT_RUN', invocations, 0)) AS total_dbt_builds,
    SUM(IF(kind = 'DBT_TEST', invocations, 0)) AS total_dbt_tests,
    SUM(IF(kind = 'DBT_SNAPSHOT', invocations, 0)) AS total_dbt_snapshots,
    SUM(IF(kind = 'DBT_SEED', invocations, 0)) AS total_dbt_seeds,
    IF(COUNTIF(kind = 'DBT_RUN') = 0, 0, SUM(IF(kind = 'DBT_RUN', cost_usd, NULL))) AS total_estimated_dbt_run_cost_usd,
    IF(COUNTIF(kind = 'DBT_TEST') = 0, 0, SUM(IF(kind = 'DBT_TEST', cost_usd, NULL))) AS total_estimated_dbt_test_cost_usd,
    IF(COUNTIF(kind = 'DBT_SNAPSHOT') = 0, 0, SUM(IF(kind = 'DBT_SNAPSHOT', cost_usd, NULL))) AS total_estimated_snapshot_cost_usd,
    IF(COUNTIF(kind = 'DBT_SEED') = 0, 0, SUM(IF(kind = 'DBT_SEED', cost_usd, NULL))) AS total_estimated_dbt_seed_cost_usd,
    SUM(IF(kind = 'DBT_RUN', time_ms, 0)) AS total_estimated_dbt_build_time_ms,
    SUM(IF(kind = 'DBT_TEST', time_ms, 0)) AS total_estimated_dbt_test_time_ms,
    SUM(IF(kind = 'DBT_SNAPSHOT', time_ms, 0)) AS total_estimated_dbt_snapshot_time_ms,
    SUM(IF(kind = 'DBT_RUN', priced_invocations, 0)) AS priced_builds,
    SUM(IF(kind = 'DBT_TEST', priced_invocations, 0)) AS priced_tests,
    SUM(IF(kind = 'DBT_SNAPSHOT', priced_invocations, 0)) AS priced_snapshots
  FROM runs
  GROUP BY job_date, dbt_model_name
)

SELECT
  * EXCEPT (priced_builds, priced_tests, priced_snapshots),
  total_estimated_snapshot_cost_usd AS total_estimated_dbt_snapshot_cost_usd,
  ROUND(SAFE_DIVIDE(total_estimated_dbt_run_cost_usd, priced_builds), 3) AS average_build_cost,
  ROUND(SAFE_DIVIDE(total_estimated_dbt_test_cost_usd, priced_tests), 3) AS average_test_cost,
  ROUND(SAFE_DIVIDE(total_estimated_snapshot_cost_usd, priced_snapshots), 3) AS average_snapshot_cost,
  ROUND(SAFE_DIVIDE(total_estimated_dbt_build_time_ms, total_dbt_builds), 3) AS average_build_time_ms,
  ROUND(SAFE_DIVIDE(total_estimated_dbt_test_time_ms, total_dbt_tests), 3) AS average_test_time_ms,
  ROUND(SAFE_DIVIDE(total_estimated_dbt_snapshot_time_ms, total_dbt_snapshots), 3) AS average_snapshot_time_ms
FROM totals
