-- One row per day, table or view, and client.
WITH totals AS (
  SELECT
    job_date AS report_date,
    qualified_table_name,
    client_type,
    project_id,
    dataset_id,
    table_or_view_id,
    layer,
    COUNTIF(is_query) AS total_queries_run,
    COUNT(DISTINCT IF(dbt_execution_type = 'DBT_RUN', dbt_node_id, NULL)) AS dbt_models_run,
    COUNT(DISTINCT IF(dbt_execution_type = 'DBT_TEST', dbt_node_id, NULL)) AS dbt_tests_run,
    COUNT(DISTINCT IF(user_type = 'User', principal_email, NULL)) AS total_human_users,
    COUNT(DISTINCT IF(user_type = 'Service Account', principal_email, NULL)) AS total_service_accounts,
    COUNTIF(is_failed) AS total_errors,
    SUM(allocated_cost_usd) AS allocated_cost_usd
  FROM job_objects
  WHERE job_date BETWEEN @start_date AND @end_date AND NOT is_temporary
  GROUP BY job_date, qualified_table_name, client_type, project_id, dataset_id, table_or_view_id, layer
),

scores AS (
  SELECT report_date, qualified_table_name, threat_score, importance_score, priority_score
  FROM table_scores
  WHERE report_date BETWEEN @start_date AND @end_date
),

empty_days AS (
  SELECT report_date
  FROM window_days
  WHERE report_date NOT IN (
    SELECT job_date FROM job_shares WHERE job_date BETWEEN @start_date AND @end_date AND NOT is_temporary
  )
)

SELECT
  report_date,
  qualified_table_name AS table_name,
  client_type,
  project_id,
  dataset_id,
  table_or_view_id,
  qualified_table_name,
  layer,
  total_queries_run,
  dbt_models_run,
  dbt_tests_run,
  total_human_users,
  total_service_accounts,
  total_errors,
  allocated_cost_usd,
  threat_score,
  importance_score,
  priority_score
FROM totals
LEFT JOIN scores USING (report_date, qualified_table_name)

-- Unlike a full join, this lets a reader's filter reach the jobs.
UNION ALL

SELECT report_date, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 0, 0, 0, 0, 0, 0, 0, NULL, NULL, NULL
FROM empty_days
