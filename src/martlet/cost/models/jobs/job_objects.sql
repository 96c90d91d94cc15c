-- One row per job and table or view that it read.
WITH names AS (
  SELECT
    qualified_table_name,
    MAX(referenced_view_or_table) AS referenced_view_or_table,
    MAX(project_id) AS project_id,
    MAX(dataset_id) AS dataset_id,
    MAX(table_or_view_id) AS table_or_view_id,
    MAX(layer) AS layer
  FROM nearby_names
  GROUP BY qualified_table_name
)

SELECT
  shares.* EXCEPT (is_view),
  names.* EXCEPT (qualified_table_name),
  IF(shares.is_view, 'view', 'table') AS object_type,
  jobs.project_id AS job_project_id,
  jobs.principal_email,
  jobs.user_type,
  jobs.client_type,
  jobs.is_query,
  jobs.is_dbt,
  jobs.dbt_execution_type,
  COALESCE(jobs.dbt_node_id, jobs.dbt_model_name) AS dbt_node_id,
  shares.job_cost_usd * shares.share AS allocated_cost_usd
FROM job_shares AS shares
JOIN jobs ON jobs.job_date = shares.job_date AND jobs.job_key = shares.job_key
LEFT JOIN names ON names.qualified_table_name = shares.qualified_table_name
WHERE shares.job_date BETWEEN @start_date AND @end_date AND jobs.job_date BETWEEN @start_date AND @end_date
