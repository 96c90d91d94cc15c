-- One row per definition in the latest manifest of each dbt project and target.
WITH latest AS (
  SELECT project_key
  FROM invocations
  WHERE project_key IS NOT NULL
  QUALIFY ROW_NUMBER() OVER (
    PARTITION BY project_name, target_name ORDER BY run_started_at DESC, command_invocation_id
  ) = 1
)

SELECT DISTINCT
  node.node_id, node.resource_type, node.table_name, node.materialization, node.path, node.attached_node,
  ARRAY_TO_STRING(node.depends_on_nodes, '|') AS parents
FROM latest
JOIN project_nodes AS member ON member.project_key = latest.project_key
JOIN node_definitions AS node ON node.definition_key = member.definition_key
