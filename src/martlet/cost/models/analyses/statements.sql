-- One row per distinct query text in the window. Texts may come to gigabytes, so nothing holds them.
SELECT job_key, query_statement
FROM counted_jobs
WHERE job_key IN (SELECT job_key FROM statement_totals)
