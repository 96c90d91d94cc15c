description: Queries, errors, layers and cost per day, principal and project.
kind: window
partition_by: report_date
cluster_by: [username]
view_in_duckdb: true
columns:
  report_date:
  principal_email:
  username:
  user_type:
  project_id:
  total_queries_run:
  total_errors: INT64. Queries that failed.
  total_prod_tables_used: INT64. Pairs of a job and a prod table or view that it read.
  total_stage_tables_used: INT64. Pairs of a job and a stage table or view that it read.
  total_raw_tables_used: INT64. Pairs of a job and a raw table or view that it read.
  total_tables_used: INT64. Pairs of a job and a table or view that it read.
  total_estimated_cost_usd:
  total_time_ms:
  error_rate: FLOAT64. Percent of queries that failed.
  prod_table_use_rate: FLOAT64. Percent of total_tables_used that is prod.
  stage_table_use_rate: FLOAT64. Percent of total_tables_used that is stage.
  raw_table_use_rate: FLOAT64. Percent of total_tables_used that is raw.
