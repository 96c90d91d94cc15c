-- One row per invocation and result.
WITH executions AS (
  SELECT
    result.command_invocation_id,
    result.node_id,
    run.run_started_at,
    run.project_name,
    run.target_name,
    result.status,
    result.total_node_runtime,
    -- A clone does not run the node's SQL.
    IF(result.status IN ('success', 'pass') AND run.dbt_command IS DISTINCT FROM 'clone', result.total_node_runtime, NULL)
      AS good_runtime,
    seen.total_rowcount
  FROM node_results AS result
  JOIN invocations AS run ON run.command_invocation_id = result.command_invocation_id
  LEFT JOIN observations AS seen
    ON seen.command_invocation_id = result.command_invocation_id AND seen.node_id = result.node_id
)

SELECT
  TO_HEX(MD5(CONCAT(command_invocation_id, '-', node_id))) AS execution_key,
  command_invocation_id,
  node_id,
  run_started_at,
  status,
  total_node_runtime,
  LAST_VALUE(good_runtime IGNORE NULLS) OVER earlier AS previous_runtime,
  AVG(good_runtime) OVER earlier AS average_runtime,
  SUM(total_node_runtime) OVER (PARTITION BY command_invocation_id) AS total_invocation_runtime,
  total_rowcount,
  LAST_VALUE(total_rowcount IGNORE NULLS) OVER earlier AS previous_rowcount,
  AVG(total_rowcount) OVER earlier AS average_rowcount,
  IF(
    ROW_NUMBER() OVER (
      PARTITION BY node_id, project_name, target_name
      ORDER BY run_started_at DESC, command_invocation_id DESC
    ) = 1,
    'Yes',
    'No'
  ) AS most_recent_node_run,
  IF(
    ROW_NUMBER() OVER (
      PARTITION BY node_id, project_name, target_name, DATE(run_started_at)
      ORDER BY run_started_at DESC, command_invocation_id DESC
    ) = 1,
    'Yes',
    'No'
  ) AS most_recent_node_run_per_day
FROM executions
WINDOW earlier AS (
  PARTITION BY node_id, project_name, target_name
  ORDER BY run_started_at, command_invocation_id
  ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING
)
