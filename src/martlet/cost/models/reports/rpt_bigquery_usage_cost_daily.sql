-- One row per day, client and project.
WITH totals AS (
  SELECT
    job_date AS report_date,
    client_type,
    project_id,
    COUNT(*) AS jobs_run,
    COUNTIF(is_query) AS queries_run,
    COUNTIF(estimated_cost_usd IS NULL) AS unpriced_jobs,
    SUM(estimated_cost_usd) AS cost_usd,
    IF(COUNTIF(dbt_execution_type = 'DBT_RUN') = 0, 0, SUM(IF(dbt_execution_type = 'DBT_RUN', estimated_cost_usd, NULL)))
      AS dbt_run_cost_usd,
    IF(COUNTIF(dbt_execution_type = 'DBT_TEST') = 0, 0, SUM(IF(dbt_execution_type = 'DBT_TEST', estimated_cost_usd, NULL)))
      AS dbt_test_cost_usd,
    IF(COUNTIF(statement_type = 'SELECT') = 0, 0, SUM(IF(statement_type = 'SELECT', estimated_cost_usd, NULL)))
      AS query_cost_usd,
    SUM(total_slot_ms) AS slot_ms,
    SUM(IF(statement_type = 'SELECT', total_slot_ms, 0)) AS query_slot_ms
  FROM jobs
  WHERE job_date BETWEEN @start_date AND @end_date AND NOT has_children
  GROUP BY job_date, client_type, project_id
)

SELECT
  report_date,
  client_type,
  project_id,
  COALESCE(jobs_run, 0) AS total_jobs_run,
  COALESCE(queries_run, 0) AS total_queries_run,
  COALESCE(unpriced_jobs, 0) AS total_unpriced_jobs,
  IF(jobs_run IS NULL, 0, cost_usd) AS total_estimated_cost_usd,
  IF(jobs_run IS NULL, 0, dbt_run_cost_usd) AS total_estimated_dbt_run_build_cost_usd,
  IF(jobs_run IS NULL, 0, dbt_test_cost_usd) AS total_estimated_dbt_run_test_cost_usd,
  IF(jobs_run IS NULL, 0, dbt_test_cost_usd) AS total_estimated_dbt_test_build_cost_usd,
  COALESCE(slot_ms, 0) AS total_time_ms,
  IF(jobs_run IS NULL, 0, query_cost_usd) AS total_estimated_query_cost_usd,
  COALESCE(query_slot_ms, 0) AS total_query_time_ms
FROM totals
FULL JOIN window_days USING (report_date)
