description: Every job in one wide row. Leave out those with has_children to add up bytes or slots.
kind: window
partition_by: job_date
cluster_by: [client_type, principal_email]
lookback_days: 1  # A script runs for 24 hours at most.
lookahead_days: 1
weighed_by: merged_text_sizes
duckdb_compression: {job_key: uncompressed, job_id: uncompressed, query_statement: zstd}
columns:
  job_date:
  job_key:
  job_id:
  project_id:
  location:
  parent_job_id:
  has_children:
  job_type:
  is_query:
  statement_type:
  create_time:
  start_time:
  end_time:
  duration_ms: INT64. Wall-clock milliseconds from start to end.
  user_key:
  principal_email:
  username:
  user_type:
  user_agent_key:
  caller_supplied_user_agent:
  client_type:
  caller_ip_address:
  method_name:
  resource_name:
  create_disposition:
  query_priority:
  cache_hit:
  is_failed:
  error_message_key:
  error_result_code:
  error_result_message:
  total_processed_bytes:
  total_billed_bytes:
  total_slot_ms:
  billing_tier:
  output_row_count:
  reservation:
  pricing_model:
  estimated_cost_usd:
  is_dbt:
  dbt_invocation_id:
  dbt_version:
  dbt_profile_name:
  dbt_target_name:
  dbt_node_id:
  dbt_execution_type:
  dbt_model_name:
  dbt_info:
  query_statement:
  labels:
  destination_table:
  table_uris:
  view_uris:
  copied_uris:
