description: Importance, threat and priority of each table on each day that it was used, with their components.
kind: window
partition_by: report_date
cluster_by: [qualified_table_name]
view_in_duckdb: true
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
  service_account_queries_rank: FLOAT64. Percent rank of service_account_queries among the day's tables.
  dbt_queries_rank: FLOAT64. Percent rank of dbt_queries among the day's tables.
  egress_use_rank: FLOAT64. Percent rank of egress_use among the day's tables.
  user_breadth_rank: FLOAT64. Percent rank of user_breadth among the day's tables.
  service_account_egress_rank: FLOAT64. Percent rank of service_account_egress among the day's tables.
  cost_to_query_rank: FLOAT64. Percent rank of cost_to_query among the day's tables for which it is known.
  cost_to_build_rank: FLOAT64. Percent rank of cost_to_build among the day's tables for which it is known.
  daily_errors_rank: FLOAT64. Percent rank of daily_errors among the day's tables.
  importance_score:
  threat_score:
  priority_score:
