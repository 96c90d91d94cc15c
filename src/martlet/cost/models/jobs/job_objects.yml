description: Each table and view that each counted job read, with who ran the job and the object's share of its cost.
kind: window
partition_by: job_date
cluster_by: [qualified_table_name]
view_in_duckdb: true
columns:
  job_date:
  job_key:
  qualified_table_name:
  object_type:
  referenced_view_or_table:
  project_id: STRING. Project of the table or view.
  dataset_id:
  table_or_view_id:
  layer:
  is_temporary:
  job_project_id:
  principal_email:
  user_type:
  client_type:
  is_query:
  is_failed:
  is_dbt:
  dbt_execution_type:
  dbt_node_id:
  job_cost_usd:
  share:
  allocated_cost_usd:
