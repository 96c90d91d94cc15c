-- One row per logged read of a table's data.
SELECT
  reads.record_date AS read_date,
  reads.logged_at AS read_time,
  reads.job_id,
  COALESCE(reads.principal_email, 'UNKNOWN') AS principal_email,
  names.project_id,
  names.dataset_id,
  names.table_or_view_id,
  names.qualified_table_name,
  reads.read_reason,
  reads.read_fields,
  COALESCE(reads.fields_truncated, FALSE) AS fields_truncated
FROM whole_records AS reads
JOIN nearby_names AS names ON names.uri = reads.resource_name
WHERE reads.record_kind = 'read' AND NOT names.is_temporary AND reads.record_date >= @first_date
QUALIFY ROW_NUMBER() OVER (
  PARTITION BY
    reads.record_date, reads.logged_at, reads.job_id, reads.principal_email, reads.resource_name,
    reads.read_reason, ARRAY_TO_STRING(reads.read_fields, ',')
  ORDER BY reads.fields_truncated DESC
) = 1
