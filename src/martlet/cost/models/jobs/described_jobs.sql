-- One row per job that may fall in the window, with what its own labels and dbt comment say.
SELECT
  *,
  CONCAT(job_id, '|', COALESCE(location, '')) AS located_job_id,
  -- A project id may itself hold a colon (example.com:project); a job id may not.
  SUBSTR(job_id, 1, LENGTH(job_id) - STRPOS(REVERSE(job_id), ':')) AS project_id,
  COALESCE(DATE(COALESCE(start_time, create_time, end_time)), record_date) AS job_date,
  (SELECT label.value FROM UNNEST(labels) AS label WHERE label.key = 'dbt_invocation_id' LIMIT 1) AS dbt_invocation_id,
  (SELECT label.value FROM UNNEST(labels) AS label WHERE label.key = 'sheets_trigger' LIMIT 1) AS sheets_trigger,
  (SELECT label.value FROM UNNEST(labels) AS label WHERE label.key = 'data_source_id' LIMIT 1) AS data_source_id,
  -- dbt writes its comment first or, with `append`, last. The usual spelling is found without a regex.
  CASE
    WHEN STARTS_WITH(query_statement, '/* {"app": "dbt"') AND STRPOS(query_statement, '} */') > 0
      THEN SUBSTR(query_statement, 4, STRPOS(query_statement, '} */') - 3)
    WHEN STRPOS(query_statement, '"dbt"') > 0 THEN COALESCE(
      REGEXP_EXTRACT(query_statement, r'^\s*/\*\s*(\{[^*]*"app":\s*"dbt"[^*]*\})\s*\*/'),
      REGEXP_EXTRACT(query_statement, r'/\*\s*(\{[^*]*"app":\s*"dbt"[^*]*\})\s*\*/[\s;]*$')
    )
  END AS dbt_info
FROM merged_jobs
