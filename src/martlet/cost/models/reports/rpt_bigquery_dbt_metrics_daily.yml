description: Runs, cost and time per day and dbt node.
kind: window
partition_by: report_date
cluster_by: [dbt_model_name]
view_in_duckdb: true
columns:
  report_date:
  dbt_model_name:
  total_dbt_builds: INT64. Invocations that built the model.
  total_dbt_tests: INT64. Invocations that ran the test, or the model's unit tests.
  total_dbt_snapshots: INT64. Invocations that took the snapshot.
  total_dbt_seeds: INT64. Invocations that loaded the seed.
  total_estimated_dbt_run_cost_usd: FLOAT64. Cost of all jobs of the model's builds.
  total_estimated_dbt_test_cost_usd: FLOAT64. Cost of all jobs of the test's runs, or of the model's unit tests.
  total_estimated_snapshot_cost_usd: FLOAT64. Cost of all jobs of the snapshot's runs.
  total_estimated_dbt_seed_cost_usd: FLOAT64. Cost of the seed's statements. Its load job names no node and is left out.
  total_estimated_dbt_build_time_ms: INT64. Wall-clock milliseconds of the build jobs.
  total_estimated_dbt_test_time_ms: INT64. Wall-clock milliseconds of the test jobs.
  total_estimated_dbt_snapshot_time_ms: INT64. Wall-clock milliseconds of the snapshot jobs.
  total_estimated_dbt_snapshot_cost_usd: FLOAT64. The same as total_estimated_snapshot_cost_usd.
  average_build_cost: FLOAT64. Dollars per priced build. NULL without any.
  average_test_cost: FLOAT64. Dollars per priced test. NULL without any.
  average_snapshot_cost: FLOAT64. Dollars per priced snapshot. NULL without any.
  average_build_time_ms: FLOAT64. Wall-clock milliseconds per build. NULL without any.
  average_test_time_ms: FLOAT64. Wall-clock milliseconds per test. NULL without any.
  average_snapshot_time_ms: FLOAT64. Wall-clock milliseconds per snapshot. NULL without any.
