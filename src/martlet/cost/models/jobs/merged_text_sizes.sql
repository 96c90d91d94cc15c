-- One row per day: about how much query text the merge of its repeated records holds in memory.
WITH samples AS (
  SELECT LENGTH(query_statement) AS text_length
  FROM log_records
  WHERE record_kind = 'job' AND record_date BETWEEN @start_date AND @end_date
  LIMIT 500
),

-- No row where texts are short, which spares counting the repeats.
long_texts AS (
  SELECT AVG(text_length) AS usual_length
  FROM samples
  HAVING AVG(text_length) > 500
)

SELECT record_date AS day, 2 * (COUNT(*) - COUNT(DISTINCT job_id)) * MAX(usual_length) AS held_bytes
FROM log_records
JOIN long_texts ON record_kind = 'job'
WHERE record_date BETWEEN @start_date AND @end_date
GROUP BY record_date
