-- One row per day and table that was read, or built by dbt.
WITH callers AS (
  SELECT
    job_key,
    is_dbt,
    user_type = 'Service Account' AS is_service_account,
    IF(user_type = 'User', principal_email, NULL) AS person,
    IF(ARRAY_LENGTH(@egress_emails) > 0, principal_email IN UNNEST(@egress_emails), user_type = 'Service Account')
      AS is_egress,
    CASE
      WHEN client_type IN UNNEST(@tier_4_clients) THEN 4
      WHEN client_type IN UNNEST(@tier_3_clients) THEN 3
      WHEN client_type IN UNNEST(@tier_2_clients) THEN 2
      WHEN client_type IN UNNEST(@tier_1_clients) THEN 1
      ELSE 0
    END AS tier
  FROM jobs
  WHERE job_date BETWEEN @start_date AND @end_date
),

readers AS (
  SELECT
    job_date,
    qualified_table_name,
    person,
    COUNTIF(is_service_account) AS service_account_queries,
    COUNTIF(is_dbt) AS dbt_queries,
    SUM(tier) AS egress_use,
    COUNTIF(is_egress) AS egress_queries,
    COUNT(person) AS people_jobs,
    -- Whole millionths of a cent add up the same in any order, so equal costs always tie.
    SUM(IF(person IS NULL, NULL, CAST(ROUND(job_cost_usd * 1e8) AS INT64))) AS query_microcents,
    COUNTIF(is_failed) AS daily_errors
  FROM job_shares
  JOIN callers USING (job_key)
  WHERE job_date BETWEEN @start_date AND @end_date AND NOT is_view AND NOT is_temporary
  GROUP BY job_date, qualified_table_name, person
),

reads AS (
  SELECT
    job_date,
    qualified_table_name,
    SUM(service_account_queries) AS service_account_queries,
    SUM(dbt_queries) AS dbt_queries,
    SUM(egress_use) AS egress_use,
    SUM(egress_queries) AS egress_queries,
    SUM(people_jobs) AS people_jobs,
    SUM(query_microcents) AS query_microcents,
    SUM(daily_errors) AS daily_errors,
    ARRAY_AGG(person IGNORE NULLS) AS principals
  FROM readers
  GROUP BY job_date, qualified_table_name
),

builds AS (
  SELECT
    job_date,
    destination_table AS qualified_table_name,
    COUNT(*) AS build_jobs,
    SUM(CAST(ROUND(estimated_cost_usd * 1e8) AS INT64)) AS build_microcents
  FROM jobs
  WHERE job_date BETWEEN @start_date AND @end_date
    AND is_dbt
    AND NOT has_children
    AND destination_table IS NOT NULL
    AND COALESCE(statement_type, '') NOT IN ('CREATE_VIEW', 'DROP_TABLE', 'DROP_VIEW')
  GROUP BY job_date, destination_table
)

SELECT
  job_date,
  qualified_table_name,
  COALESCE(service_account_queries, 0) AS service_account_queries,
  COALESCE(dbt_queries, 0) AS dbt_queries,
  COALESCE(egress_use, 0) AS egress_use,
  COALESCE(egress_queries, 0)
    * IF(qualified_table_name IN (SELECT qualified_table_name FROM nearby_names WHERE layer = 'prod'), 1, 5)
    AS service_account_egress,
  COALESCE(people_jobs, 0) AS people_jobs,
  query_microcents,
  COALESCE(build_jobs, 0) AS build_jobs,
  build_microcents,
  COALESCE(daily_errors, 0) AS daily_errors,
  ARRAY(SELECT person FROM UNNEST(principals) AS person ORDER BY person) AS people
FROM reads
FULL JOIN builds USING (job_date, qualified_table_name)
