-- One row per invocation. No host is stored, so the target stands for it. In BigQuery a name is one table anyway.
SELECT command_invocation_id, IF(target_type = 'bigquery', NULL, target_name) AS server
FROM invocations
