description: Every finished job and table read that was ever loaded, once per source that told of it.
kind: history
partition_by: record_date
cluster_by: [record_kind]
duckdb_compression: {job_id: uncompressed, query_statement: zstd}
columns:
  record_kind:
  record_date:
  log_format:
  split_uid: STRING. Shared by the parts of one split log entry.
  split_index: INT64. Place of this part in its entry.
  logged_at:
  job_id:
  location:
  parent_job_id:
  job_state: STRING. DONE for a finished job.
  job_type:
  statement_type:
  principal_email: STRING. Who made the request, in lower case.
  caller_ip_address:
  caller_supplied_user_agent:
  method_name:
  resource_name:
  create_disposition:
  query_priority:
  create_time:
  start_time:
  end_time:
  total_processed_bytes:
  total_billed_bytes:
  total_slot_ms:
  billing_tier:
  output_row_count:
  cache_hit:
  reservation:
  edition:
  error_result_code: STRING. gRPC code or reason of the error.
  error_result_message: STRING. The error's text.
  query_statement:
  labels:
  destination_uri:
  table_uris:
  view_uris:
  copied_uris:
  read_reason:
  read_fields:
  fields_truncated:
