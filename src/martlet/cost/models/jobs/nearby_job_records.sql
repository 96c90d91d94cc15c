-- One row per record of a job near the window.
SELECT
  *,
  CASE log_format WHEN 'audit_v2' THEN 0 WHEN 'jobs' THEN 10 WHEN 'rest' THEN 20 ELSE 30 END AS format_rank,
  -- A partial export may lack the statement type.
  COALESCE(statement_type, 'SCRIPT') = 'SCRIPT' OR parent_job_id IS NOT NULL OR STRPOS(job_id, ':script_job_') > 0
    AS may_be_scripted
FROM whole_records
WHERE record_kind = 'job'
  AND record_date BETWEEN DATE_SUB(@start_date, INTERVAL 1 DAY) AND DATE_ADD(@end_date, INTERVAL 1 DAY)
