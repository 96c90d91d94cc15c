description: Scripts and their children, before they are linked.
kind: window
partition_by: job_date
lookback_days: 1  # Records of one job may be dated a day apart.
lookahead_days: 1
weighed_by: merged_text_sizes
duckdb_compression: {located_job_id: uncompressed, job_id: uncompressed, parent_job_id: uncompressed}
columns:
  job_date:
  located_job_id: STRING. The job's id and location.
  job_id:
  location:
  project_id:
  parent_job_id:
  statement_type:
  start_time:
  end_time:
  total_billed_bytes:
  principal_email: STRING. Who ran the job, in lower case.
  caller_supplied_user_agent:
  labels:
  dbt_info:
  dbt_invocation_id:
  sheets_trigger: STRING. The label of that name.
  data_source_id: STRING. The label of that name.
