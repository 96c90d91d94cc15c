-- One row per wildcard or table of @tables that was read through the Storage API, or by a job that is not loaded.
SELECT DISTINCT logged.table_name
FROM logged_reads AS logged
LEFT JOIN (SELECT job_id FROM reading_jobs WHERE ARRAY_LENGTH(uris) > 0) AS job ON job.job_id = logged.job_id
WHERE (logged.table_name IN UNNEST(@tables) OR ENDS_WITH(logged.table_name, '*')) AND job.job_id IS NULL
