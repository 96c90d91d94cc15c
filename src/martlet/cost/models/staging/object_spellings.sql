-- One row per day and spelling of a table or view.
WITH records AS (
  SELECT record_date, record_kind, resource_name, destination_uri, table_uris, view_uris, copied_uris
  FROM whole_records
  WHERE record_date BETWEEN @start_date AND @end_date
)

SELECT DISTINCT record_date, uri
FROM records
CROSS JOIN UNNEST(ARRAY_CONCAT(
  table_uris, view_uris, copied_uris, [COALESCE(IF(record_kind = 'read', resource_name, destination_uri), '')]
)) AS uri
