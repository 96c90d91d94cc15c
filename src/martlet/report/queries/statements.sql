-- One row per job among its day's costliest. It stands in for the mart's model, since stripping every text's
-- literals would take too long. Costs are ranked alone first, since texts are slow to sort.
WITH cutoffs AS (
  SELECT job_date, MIN(estimated_cost_usd) AS least_usd
  FROM (
    SELECT job_date, estimated_cost_usd
    FROM counted_jobs
    WHERE estimated_cost_usd > 0
    QUALIFY ROW_NUMBER() OVER (PARTITION BY job_date ORDER BY estimated_cost_usd DESC) <= @most
  )
  GROUP BY job_date
)

SELECT job_date, principal_email, dbt_model_name, estimated_cost_usd, query_statement
FROM jobs
JOIN cutoffs USING (job_date)
WHERE job_date BETWEEN @start_date AND @end_date AND estimated_cost_usd >= least_usd
QUALIFY ROW_NUMBER() OVER (PARTITION BY job_date ORDER BY estimated_cost_usd DESC, job_key) <= @most
