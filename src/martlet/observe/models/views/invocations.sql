-- One row per invocation. Each recorded part knows some of the columns.
SELECT
  command_invocation_id,
  MIN(run_started_at) AS run_started_at,
  MAX(dbt_version) AS dbt_version,
  MAX(project_name) AS project_name,
  MAX(dbt_command) AS dbt_command,
  MAX(full_refresh_flag) AS full_refresh_flag,
  MAX(target_type) AS target_type,
  MAX(target_profile_name) AS target_profile_name,
  MAX(target_name) AS target_name,
  MAX(target_schema) AS target_schema,
  MAX(target_threads) AS target_threads,
  -- Partial parsing leaves the environment of an earlier invocation in the manifest.
  MAX(IF(part = 'manifest', NULL, dbt_cloud_project_id)) AS dbt_cloud_project_id,
  MAX(IF(part = 'manifest', NULL, dbt_cloud_job_id)) AS dbt_cloud_job_id,
  MAX(IF(part = 'manifest', NULL, dbt_cloud_run_id)) AS dbt_cloud_run_id,
  MAX(IF(part = 'manifest', NULL, dbt_cloud_run_reason_category)) AS dbt_cloud_run_reason_category,
  MAX(IF(part = 'manifest', NULL, dbt_cloud_run_reason)) AS dbt_cloud_run_reason,
  MAX(env_vars) AS env_vars,
  MAX(dbt_vars) AS dbt_vars,
  MAX(elapsed_seconds) AS elapsed_seconds,
  MAX(exit_code) AS exit_code,
  MAX(project_key) AS project_key
FROM recorded_parts
GROUP BY command_invocation_id
