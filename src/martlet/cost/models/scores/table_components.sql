-- One row per day and table that was read, or built by dbt.
WITH activity AS (
  SELECT *, UNIX_DATE(job_date) AS day_number
  FROM table_activity_daily
  WHERE job_date BETWEEN DATE_SUB(@start_date, INTERVAL 29 DAY) AND @end_date
),

visits AS (
  SELECT
    activity.qualified_table_name,
    LEAST(activity.day_number + 30, LEAD(activity.day_number, 1, 999999) OVER (
      PARTITION BY activity.qualified_table_name, person ORDER BY activity.day_number
    )) AS gone_day_number
  FROM activity
  CROSS JOIN UNNEST(activity.people) AS person
),

-- A person counts from a visit until the next one or for 30 days, so a running sum is the distinct count.
departures AS (
  SELECT qualified_table_name, gone_day_number AS day_number, COUNT(*) AS people_gone
  FROM visits
  WHERE gone_day_number <= (SELECT MAX(day_number) FROM activity)
  GROUP BY qualified_table_name, gone_day_number
),

changes AS (
  SELECT * EXCEPT (people, people_gone), COALESCE(ARRAY_LENGTH(people), 0) - COALESCE(people_gone, 0) AS people_gained
  FROM activity
  FULL JOIN departures USING (qualified_table_name, day_number)
),

totals AS (
  SELECT
    job_date AS report_date,
    qualified_table_name,
    SUM(service_account_queries) OVER last_7_days AS service_account_queries,
    SUM(dbt_queries) OVER last_7_days AS dbt_queries,
    SUM(egress_use) OVER last_7_days AS egress_use,
    SUM(people_gained) OVER so_far AS user_breadth,
    SUM(service_account_egress) OVER last_7_days AS service_account_egress,
    IF(SUM(people_jobs) OVER last_7_days = 0, 0, SUM(query_microcents) OVER last_7_days / 1e8) AS cost_to_query,
    IF(SUM(build_jobs) OVER last_7_days = 0, 0, SUM(build_microcents) OVER last_7_days / 1e8) AS cost_to_build,
    SUM(daily_errors) OVER last_7_days AS daily_errors
  FROM changes
  WINDOW
    so_far AS (PARTITION BY qualified_table_name ORDER BY day_number ROWS UNBOUNDED PRECEDING),
    last_7_days AS (PARTITION BY qualified_table_name ORDER BY day_number RANGE BETWEEN 6 PRECEDING AND CURRENT ROW)
)

SELECT *
FROM totals
WHERE report_date >= @start_date
