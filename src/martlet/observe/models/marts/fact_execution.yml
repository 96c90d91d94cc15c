description: One row per execution, beside the earlier ones of the node in the same project and target.
kind: view
columns:
  execution_key:
  command_invocation_id:
  node_id:
  run_started_at:
  status:
  total_node_runtime:
  previous_runtime: FLOAT64. Seconds that its last successful execution took, clones aside.
  average_runtime: FLOAT64. Mean seconds of its earlier successful executions, clones aside.
  total_invocation_runtime: FLOAT64. Seconds of all the invocation's nodes together.
  total_rowcount:
  previous_rowcount: INT64. Its last earlier row count.
  average_rowcount: FLOAT64. Mean of its earlier row counts.
  most_recent_node_run: STRING. Yes for the node's latest execution, else No.
  most_recent_node_run_per_day: STRING. Yes for its latest execution of the UTC day, else No.
