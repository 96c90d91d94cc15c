description: Cost and slot time per day, client and project.
kind: window
partition_by: report_date
cluster_by: [client_type]
view_in_duckdb: true
columns:
  report_date:
  client_type:
  project_id:
  total_jobs_run: INT64. Jobs of any type.
  total_queries_run:
  total_unpriced_jobs: INT64. Jobs whose cost is unknown and is not in the totals.
  total_estimated_cost_usd:
  total_estimated_dbt_run_build_cost_usd: FLOAT64. Cost of building dbt models.
  total_estimated_dbt_run_test_cost_usd: FLOAT64. Cost of dbt's data tests and unit tests.
  total_estimated_dbt_test_build_cost_usd: FLOAT64. The same as total_estimated_dbt_run_test_cost_usd.
  total_time_ms:
  total_estimated_query_cost_usd: FLOAT64. Cost of SELECT statements.
  total_query_time_ms: INT64. Slot milliseconds of SELECT statements.
