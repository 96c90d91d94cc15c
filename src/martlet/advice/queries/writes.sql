-- One row per table and the dbt node that writes it; NULL for any other writer.
SELECT
  destination_table,
  COALESCE(dbt_node_id, dbt_model_name) AS node_id,
  MIN(job_date) AS first_date,
  -- A view may have been made a table since.
  IF(
    MAX(IF(statement_type IN ('CREATE_VIEW', 'CREATE_MATERIALIZED_VIEW'), job_date, NULL))
      >= MAX(IF(statement_type IN ('CREATE_TABLE', 'CREATE_TABLE_AS_SELECT'), job_date, @start_date)),
    MIN(IF(statement_type IN ('CREATE_VIEW', 'CREATE_MATERIALIZED_VIEW'), statement_type, NULL)),
    NULL
  ) AS view_statement,
  LOGICAL_OR(EXISTS(SELECT 1 FROM UNNEST(labels) AS label WHERE label.key = 'tool' AND label.value = 'martlet'))
    AS by_martlet
FROM jobs
WHERE job_date >= @start_date AND NOT is_failed AND destination_table IS NOT NULL
  AND COALESCE(dbt_execution_type, '') != 'DBT_TEST'
  AND COALESCE(statement_type, '') NOT IN ('DROP_TABLE', 'DROP_VIEW', 'CREATE_MODEL')
GROUP BY destination_table, node_id
