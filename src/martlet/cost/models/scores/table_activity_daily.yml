description: The daily amounts behind the scores.
kind: window
partition_by: job_date
columns:
  job_date:
  qualified_table_name:
  service_account_queries: INT64. Jobs by service accounts that read the table.
  dbt_queries: INT64. dbt jobs that read the table.
  egress_use: INT64. Jobs that read the table, each times its client's tier.
  service_account_egress: INT64. Egress jobs that read the table, times five outside prod.
  people_jobs: INT64. People's jobs that read the table.
  query_microcents: INT64. Their whole cost, in millionths of a cent. NULL without a priced one.
  build_jobs: INT64. dbt jobs that wrote the table.
  build_microcents: INT64. Their cost, in millionths of a cent. NULL without a priced one.
  daily_errors: INT64. Failed jobs that read the table.
  people: ARRAY<STRING>. People who read the table.
