-- One row per day and table that was read, or built by dbt.
WITH ranked AS (
  SELECT
    *,
    100 * PERCENT_RANK() OVER (PARTITION BY report_date ORDER BY service_account_queries) AS service_account_queries_rank,
    100 * PERCENT_RANK() OVER (PARTITION BY report_date ORDER BY dbt_queries) AS dbt_queries_rank,
    100 * PERCENT_RANK() OVER (PARTITION BY report_date ORDER BY egress_use) AS egress_use_rank,
    100 * PERCENT_RANK() OVER (PARTITION BY report_date ORDER BY user_breadth) AS user_breadth_rank,
    100 * PERCENT_RANK() OVER (PARTITION BY report_date ORDER BY service_account_egress) AS service_account_egress_rank,
    IF(cost_to_query IS NULL, NULL, 100 * PERCENT_RANK() OVER (PARTITION BY report_date, cost_to_query IS NULL ORDER BY cost_to_query))
      AS cost_to_query_rank,
    IF(cost_to_build IS NULL, NULL, 100 * PERCENT_RANK() OVER (PARTITION BY report_date, cost_to_build IS NULL ORDER BY cost_to_build))
      AS cost_to_build_rank,
    100 * PERCENT_RANK() OVER (PARTITION BY report_date ORDER BY daily_errors) AS daily_errors_rank
  FROM table_components
  WHERE report_date BETWEEN @start_date AND @end_date
),

scored AS (
  SELECT
    *,
    service_account_queries_rank * @importance_service_account_queries_weight
      + dbt_queries_rank * @importance_dbt_queries_weight
      + egress_use_rank * @importance_egress_use_weight
      + user_breadth_rank * @importance_user_breadth_weight AS importance_score,
    -- An unknown cost earns no points, so that the table keeps its place by what is known.
    service_account_egress_rank * @threat_service_account_egress_weight
      + COALESCE(cost_to_query_rank, 0) * @threat_cost_to_query_weight
      + COALESCE(cost_to_build_rank, 0) * @threat_cost_to_build_weight
      + daily_errors_rank * @threat_daily_errors_weight AS threat_score
  FROM ranked
)

SELECT
  *,
  importance_score * @priority_importance_weight + threat_score * @priority_threat_weight AS priority_score
FROM scored
