description: The totals over 7 and 30 days by which tables are ranked.
kind: window
partition_by: report_date
lookback_days: 29
columns:
  report_date:
  qualified_table_name:
  service_account_queries:
  dbt_queries:
  egress_use:
  user_breadth:
  service_account_egress:
  cost_to_query:
  cost_to_build:
  daily_errors:
