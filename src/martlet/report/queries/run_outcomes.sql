-- One row per invocation, with how it went.
WITH outcomes AS (
  SELECT
    command_invocation_id,
    COUNT(*) AS nodes,
    COUNTIF(status IN ('error', 'fail', 'runtime error', 'partial success')) AS failed,
    COUNTIF(status = 'warn') AS warned,
    COUNTIF(status = 'skipped') AS skipped
  FROM all_executions
  GROUP BY command_invocation_id
)

SELECT
  command_invocation_id AS id,
  DATE(run_started_at) AS day,
  run_started_at AS started,
  dbt_command AS command,
  project_name AS project,
  target_name AS target,
  elapsed_seconds AS seconds,
  exit_code,
  COALESCE(nodes, 0) AS nodes,
  failed,
  warned,
  skipped,
  COALESCE(nodes > 0 OR exit_code > 0, FALSE) AS did_work,
  COALESCE(failed > 0 OR exit_code > 0, FALSE) AS has_failed
FROM invocations
LEFT JOIN outcomes USING (command_invocation_id)
WHERE DATE(run_started_at) BETWEEN @start_date AND @end_date
