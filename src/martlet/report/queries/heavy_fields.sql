-- One row per heavy field, and for the one that grew most. The totals count the lighter ones too.
SELECT
  CONCAT(project_id, '.', dataset) AS dataset_name,
  CONCAT(project_id, '.', dataset, '.', `table`) AS table_name,
  field,
  size_in_bytes AS bytes,
  monthly_cost_usd AS usd,
  size_date,
  covers,
  from_date,
  growth_bytes,
  growth_percent / 100 AS growth,
  SUM(size_in_bytes) OVER (PARTITION BY project_id, dataset, `table`) AS table_bytes,
  SUM(size_in_bytes) OVER (PARTITION BY project_id, dataset) AS dataset_bytes,
  SUM(size_in_bytes) OVER () AS all_bytes,
  SUM(monthly_cost_usd) OVER () AS all_usd,
  COUNT(*) OVER () AS all_fields,
  COUNTIF(size_in_bytes IS NULL) OVER () AS unknown_fields,
  growth_bytes > 0 AND ROW_NUMBER() OVER (
    ORDER BY growth_bytes DESC, project_id, dataset, `table`, field
  ) = 1 AS grew_most
FROM measured
LEFT JOIN grown USING (project_id, dataset, `table`, field)
WHERE TRUE
QUALIFY ROW_NUMBER() OVER (ORDER BY size_in_bytes DESC, project_id, dataset, `table`, field) <= @most OR grew_most
ORDER BY bytes DESC, project_id, dataset, `table`, field
