-- One row per node in the latest manifest of each project.
WITH latest AS (
  SELECT project_key, run_started_at
  FROM invocations
  WHERE project_key IS NOT NULL
  QUALIFY ROW_NUMBER() OVER (PARTITION BY project_name ORDER BY run_started_at DESC, command_invocation_id) = 1
)

SELECT node.*
FROM latest
JOIN project_nodes AS member ON member.project_key = latest.project_key
JOIN node_definitions AS node ON node.definition_key = member.definition_key
WHERE node.resource_type IN ('model', 'seed', 'snapshot', 'source', 'exposure', 'function')
QUALIFY ROW_NUMBER() OVER (PARTITION BY node.node_id ORDER BY latest.run_started_at DESC, node.definition_key) = 1
