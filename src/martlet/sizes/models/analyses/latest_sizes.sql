-- One row per field, as of its table's last whole measurement. A table that was never measured whole
-- gives the last measurement of each partition that was, and says how many those are.
WITH whole AS (
  SELECT project_id, dataset, `table`, field, size_in_bytes, size_date
  FROM daily_field_sizes
  WHERE size_date <= @last_day
  QUALIFY size_date = MAX(size_date) OVER (PARTITION BY project_id, dataset, `table`)
),

parts AS (
  SELECT project_id, dataset, `table`, field, size_date, accuracy, size_in_bytes
  FROM column_sizes
  WHERE partition_filter IS NOT NULL AND size_date <= @last_day
  QUALIFY DENSE_RANK() OVER (
    -- By its start, since a file from bq_column_sizes has no ids and cannot tell a month from its first day.
    PARTITION BY project_id, dataset, `table`, table_partition, IF(table_partition IS NULL, partition_id, NULL)
    ORDER BY measured_at DESC, job_partition DESC, partition_filter
  ) = 1
)

SELECT project_id, dataset, `table`, field, size_in_bytes, size_date, 'whole table' AS covers
FROM whole
UNION ALL
SELECT
  parts.project_id,
  parts.dataset,
  parts.`table`,
  parts.field,
  IF(COUNTIF(parts.size_in_bytes IS NULL OR parts.accuracy = 'LOWER_BOUND') = 0, SUM(parts.size_in_bytes), NULL),
  MAX(parts.size_date),
  CONCAT(CAST(COUNT(*) AS STRING), IF(COUNT(*) = 1, ' partition', ' partitions'))
FROM parts
LEFT JOIN (SELECT DISTINCT project_id, dataset, `table` FROM whole) AS known
  ON known.project_id = parts.project_id AND known.dataset = parts.dataset AND known.`table` = parts.`table`
WHERE known.project_id IS NULL
GROUP BY parts.project_id, parts.dataset, parts.`table`, parts.field
