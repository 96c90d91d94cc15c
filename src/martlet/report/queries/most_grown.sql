-- One row, for the field that gained the most bytes, if any did. It need not be among the heavy ones.
SELECT CONCAT(project_id, '.', dataset, '.', `table`) AS table_name, field, from_date, growth_bytes
FROM measured
JOIN grown USING (project_id, dataset, `table`, field)
WHERE growth_bytes > 0
ORDER BY growth_bytes DESC, table_name, field
LIMIT 1
