description: Each table and view that each counted job read, and its share of the job.
kind: window
partition_by: job_date
duckdb_compression: {job_key: uncompressed}
columns:
  job_date:
  job_key:
  qualified_table_name:
  is_temporary:
  is_view: BOOL. Whether the job named it as a view.
  is_failed:
  job_cost_usd:
  share:
