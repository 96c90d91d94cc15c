-- One row per script, and per job that a script ran. Stored, so that linking them does not merge all records again.
SELECT
  job_date, located_job_id, job_id, location, project_id, parent_job_id, statement_type, start_time,
  end_time, total_billed_bytes, principal_email, caller_supplied_user_agent, labels, dbt_info, dbt_invocation_id,
  sheets_trigger, data_source_id
FROM described_jobs
WHERE job_date BETWEEN @start_date AND @end_date AND may_be_scripted
